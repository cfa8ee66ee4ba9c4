source: CPython 3.13, and the documented interfaces of the other packages
checked: "2026-12-31"
# Sources of volatile values, such as datetime.datetime.now, are in the rules' own files and take precedence.
pure: [base64, builtins, calendar, collections, copy, dataclasses, datetime, dateutil, decimal, decouple, dotenv,
       enum, functools, getpass, hashlib, html, importlib, inspect, itertools, json, locale, math, mimetypes,
       operator, os, pathlib, pickle, platform, pprint, pytz, re, shlex, shutil.which, socket.getfqdn,
       socket.gethostname, string, sys, template.filter, textwrap, time.tzname, tomli, tomllib, typing, tzlocal,
       urllib.parse, uuid, xml.sax.saxutils, xxhash, yaml, zlib, zoneinfo]
wrappers: [tqdm.tqdm, tqdm.auto.tqdm, rich.progress.track, markupsafe.Markup, types.MappingProxyType,
           asyncio.wait_for, asyncio.run, asyncio.create_task, asyncio.shield, contextlib.closing,
           contextlib.aclosing, gettext.gettext, xml.sax.saxutils.escape, html.escape,
           asgiref.sync.sync_to_async, asgiref.sync.async_to_sync, channels.db.database_sync_to_async,
           builtins.staticmethod]
loaders: [prompt, prompts, template, render, load, read]
