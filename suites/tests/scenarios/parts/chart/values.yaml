image: ""
port: 8080
