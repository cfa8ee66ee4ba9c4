source: httpx 0.29.0, httpx2 2.18.4
checked: "2026-12-31"
packages: [httpx, httpx2]
http: [post, request, stream, build_request]
