source: ai-prompter 0.4.0
checked: "2027-01-02"
packages: [ai_prompter]
templates:
  - &prompter
    names: [ai_prompter.Prompter]
    positional: [prompt_template, model, prompt_variation, prompt_dir, template_text]
    text: template_text
    file: prompt_template
    file-names: ["prompts/{}.jinja", "{}.jinja", "prompts/{}"]
    syntax: jinja
    variables: [data]
    fills: [render]
    injects:
      current_time:
        rule: clock-in-prefix
        what: the time
        advice: ai-prompter fills `current_time` to the second, so move that slot behind the fixed text
  - {<<: *prompter, names: [ai_prompter.Prompter.from_text], positional: [text], text: text}
