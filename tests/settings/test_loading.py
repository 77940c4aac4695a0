import pytest

from mendgate.errors import MendgateError
from mendgate.settings import load_settings


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(toml="", env=None, **flags):
        (tmp_path / "mendgate.toml").write_text(toml, "utf-8-sig", newline="\r\n")
        for name, value in (env or {}).items():
            monkeypatch.setenv(f"MENDGATE_{name}", value)
        return load_settings(**flags)

    return load


def test_flags_beat_variables_beat_the_file(load):
    toml = 'group = "f"\ninstance = "f"\nbootstrap = ["a:1", "b:2"]\n'
    toml += "[policy]\nbudget = 1\nmend = false"
    env = {"GROUP": "v", "INSTANCE": "v", "POLICY__BUDGET": "2"}
    settings = load(toml, env, group="flag", instance=None)
    assert (settings.group, settings.instance, settings.bootstrap) == ("flag", "v", "a:1,b:2")
    assert (settings.policy.budget, settings.policy.mend) == (2, False)


def test_kafka_properties_pass_through_and_stay_out_of_sight(load):
    toml = '[kafka]\nsasl.username = "u"\n"sasl.password" = "old"\n"ssl.verify" = false'
    settings = load(toml, {"KAFKA__SASL_PASSWORD": "1.10secret"})
    assert {name: value.get_secret_value() for name, value in settings.kafka.items()} == {
        "sasl.username": "u",
        "sasl.password": "1.10secret",
        "ssl.verify": "false",
    }
    assert "secret'" not in repr(settings)


def test_the_schema_folder_is_relative_to_the_file(tmp_path):
    (tmp_path / "é x.toml").write_text('schemas = "here"')
    assert load_settings(tmp_path / "é x.toml").schemas == tmp_path / "here"


def test_kubernetes_service_variables_are_not_settings(load):
    env = {"SERVICE_HOST": "kafka", "PORT": "tcp://kafka:1", "CONSOLE_PORT_80_TCP_PROTO": "tcp"}
    assert load(env=env).group == "mendgate"


@pytest.mark.parametrize(
    ("toml", "env", "message"),
    [
        (
            "bootsrap = 1",
            {},
            'Unknown setting "bootsrap" in mendgate.toml. Did you mean "bootstrap"?',
        ),
        ("[policy.tools.pay]\nbuget = 1", {}, 'Did you mean "policy.tools.pay.budget"?'),
        ("budget = 1", {}, 'Did you mean "policy.budget"?'),
        ("", {"POLICY_BUDGET": "1"}, 'Did you mean "MENDGATE_POLICY__BUDGET"?'),
        ("", {"POLICY__BUDGET": "-1"}, '"policy.budget" in MENDGATE_POLICY__BUDGET is wrong'),
        ('[topics.names]\ndead-letter = "repair"', {}, 'both named "repair"'),
        ('[topics.names]\ndead-leter = "x"', {}, 'Did you mean "dead-letter"?'),
        ('[topics]\nprefix = "a b"', {}, "no topic name"),
        ('[kafka]\n"enable.auto.commit" = true', {}, "cannot be passed through"),
        ('[webhooks.ops]\nformat = "slack"', {}, 'in mendgate.toml lacks its "url"'),
        ("a = \n", {}, "line 1"),
    ],
)
def test_a_wrong_setting_names_its_source_and_its_fix(load, toml, env, message):
    with pytest.raises(MendgateError) as raised:
        load(toml, env)
    assert message in str(raised.value)
