resources: [../base]
namePrefix: blue-
replicas: [{name: web, count: 2}]
