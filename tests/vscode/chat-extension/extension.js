const { writeFileSync, renameSync } = require("node:fs");
const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");
const vscode = require("vscode");

const { commands, ConfigurationTarget, extensions, lm, window, workspace } = vscode;

/** Gives the editor two models, which answer with `title`. Returns what they were asked. */
function provideModels(title) {
  const asked = [];
  const models = ["large", "mini"].map((id) => ({
    id,
    name: `Scripted ${id}`,
    family: id,
    version: "1",
    maxInputTokens: 8000,
    maxOutputTokens: 1000,
    capabilities: {},
  }));
  lm.registerLanguageModelChatProvider("tests", {
    provideLanguageModelChatInformation: () => models,
    provideTokenCount: async () => 1,
    async provideLanguageModelChatResponse({ id }, messages, _options, progress) {
      const texts = messages.map(({ content }) => content.map(({ value }) => value).join(""));
      asked.push({ id, texts });
      for (const piece of ['{"title": ', `${JSON.stringify(title)}}`]) {
        progress.report(new vscode.LanguageModelTextPart(piece));
      }
    },
  });
  return asked;
}

exports.activate = () => {
  const api = extensions.getExtension("title-lsp.title-lsp").exports;
  const titleChanges = [];
  api.onDidChangeTitle((change) => titleChanges.push(change));

  let asked;
  const actions = {
    provideModels: ({ title }) => void (asked = provideModels(title)),
    asked: () => asked,
    terminals: () => window.terminals.map(({ name }) => name),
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
