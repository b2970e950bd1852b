from tests.support.client import reason


async def test_config_file_is_read_again_when_it_changes(serve, model, home):
    config = home / "title-lsp/config.toml"
    client = await serve()
    assert await reason(client.request("session/fastModel")) == "no_fast_model"
    config.write_text(f'fastModel = "compatible:m"\nbaseUrl = "{model.url}"\ncolour = 1\n')
    [warning] = await client.until(lambda: client.shown)
    assert "colour" in warning.message
    host = model.url.split("/")[2]
    assert await client.request("session/fastModel") == {"fastModel": "compatible:m", "host": host}


async def test_mistake_is_shown_once_and_the_server_goes_on(serve):
    settings = {"fastModel": "builtin", "timeoutSeconds": "soon"}
    client = await serve(settings)
    client.configure(**settings)
    assert await client.turn() == "started"
    await client.title_of()
    assert ["timeoutSeconds" in shown.message for shown in client.shown] == [True]


async def test_keys_and_project_files_choose_no_model(serve, model, project, monkeypatch):
    for name in ("config.toml", ".title-lsp.toml"):
        (project / name).write_text(f'fastModel = "compatible:m"\nbaseUrl = "{model.url}"\n')
    monkeypatch.chdir(project)
    client = await serve(env={"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": model.url})
    assert await client.turn() == "no_fast_model"
