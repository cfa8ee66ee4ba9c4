source: Python 3.11
checked: "2026-12-31"
packages: [urllib.request]
http: [Request, urlopen]
