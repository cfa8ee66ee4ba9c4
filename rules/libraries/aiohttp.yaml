source: aiohttp 3.14.5
checked: "2026-12-31"
packages: [aiohttp]
http: [post, request]
