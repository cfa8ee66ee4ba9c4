"""Which files that no code loads count as prompts."""

from prefixlint.requests.roots import new_world, rebuild
from prefixlint.source.project import Project


def test_a_section_is_a_fragment_and_a_whole_prompt_is_not(tmp_path):
    texts = {
        "citations.md": "## Citations\n\nCite each source.",
        "clerk.md": "You are a clerk. Cite each source.",
    }
    (tmp_path / "prompts").mkdir()
    for name, text in texts.items():
        (tmp_path / "prompts" / name).write_text(text)
    world = new_world(Project(tmp_path))
    found = {name: [one.is_fragment for one in rebuild(world, f"prompts/{name}")] for name in texts}
    assert found == {"citations.md": [True], "clerk.md": [False]}
