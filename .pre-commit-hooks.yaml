- id: prefixlint
  name: prefixlint
  description: Find code that silently breaks LLM prompt caching.
  entry: prefixlint check --force-exclude
  language: python
  # Each process would analyse the whole project, so there is only one.
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  types_or: [text, jupyter]
  files: |
    (?xi)
      \.(py|ipynb)$
    | \.(j2|jinja2?|njk|mustache|hbs|handlebars|tmpl|tpl|template|prompt|prompty|txt|md|mdx|rst|xml|html)$
    | \.(ya?ml|toml|jsonc?|ini|cfg|conf|env)$
    | prompt
