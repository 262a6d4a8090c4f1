import pytest

from zstgan import ZstganError
from zstgan.config import load_recipe


def test_a_config_file_changes_only_what_it_names(tmp_path):
    config = tmp_path / "recipe.toml"
    config.write_text("[translate]\r\nstyle_weight = 50\r\n", encoding="utf-8-sig")
    translate = load_recipe("paper", config).translate
    assert (translate.style_weight, translate.critic_steps) == (50, 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[translate]\nstile_weight = 1", "translate.stile_weight"),
        ("[architecture]\nsize = 100", "architecture.size"),
        ("[translate", "not TOML"),
    ],
)
def test_a_mistake_is_named(text, cause, tmp_path):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(ZstganError, match=cause):
        load_recipe("small", tmp_path / "recipe.toml")
