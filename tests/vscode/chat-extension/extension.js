const { writeFileSync, renameSync } = require("node:fs");
const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");
const { commands, ConfigurationTarget, extensions, window, workspace } = require("vscode");

exports.activate = () => {
  const api = extensions.getExtension("title-lsp.title-lsp").exports;
  const titleChanges = [];
  api.onDidChangeTitle((change) => titleChanges.push(change));

  const actions = {
    turn: api.turn,
    rename: api.rename,
    list: api.list,
    titleChanges: () => titleChanges,
    closeTerminals: () => window.terminals.map((terminal) => terminal.dispose()),
    execute: ({ command }) => commands.executeCommand(command),
    async configure(settings) {
      for (const [key, value] of Object.entries(settings)) {
        await workspace
          .getConfiguration()
          .update(key, value ?? undefined, ConfigurationTarget.Global);
      }
    },
  };

  const server = createServer(async (request, response) => {
    try {
      const result = await actions[request.url.slice(1)](await json(request));
      response.end(JSON.stringify({ result }));
    } catch ({ message, code, data }) {
      response.end(JSON.stringify({ error: { message, code, data } }));
    }
  });
  server.listen(0, "127.0.0.1", () => {
    const file = process.env.CHAT_PORT_FILE;
    writeFileSync(`${file}.new`, String(server.address().port));
    renameSync(`${file}.new`, file);
  });
};
