source: opentelemetry-api 1.46.2, starlette-context 0.5.1, and the documented interfaces of Flask and Quart
checked: "2026-12-31"
per-request: [flask.g, flask.request, flask.session, quart.g, quart.request, quart.session, starlette_context.context]
getters: [opentelemetry.baggage.get_baggage]
