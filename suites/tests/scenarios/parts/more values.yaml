settings: {data: {c: file, d: file}}
