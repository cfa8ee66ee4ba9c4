source: requests 2.34.2
checked: "2026-12-31"
packages: [requests]
http: [post, request]
