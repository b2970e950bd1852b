const { writeFileSync, renameSync } = require("node:fs");
const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");
const vscode = require("vscode");

const { commands, ConfigurationTarget, extensions, lm, window, workspace } = vscode;

/** What the models answer, and what they were asked. */
let script;

/** A batch gets a title for each id, a search its wordings, and anything else one title. */
function answerTo([instructions, ...texts]) {
  const { title, queries } = script;
  if (texts.at(-1).startsWith("[{")) {
    return { titles: JSON.parse(texts.at(-1)).map(({ id }) => ({ id, title: `${title} ${id}` })) };
  }
  return instructions.includes('"queries"') ? { queries } : { title };
}

/** Gives the editor two models. */
function provideModels() {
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
      script.asked.push({ id, texts });
      if (script.blocked) {
        throw vscode.LanguageModelError.Blocked(script.blocked);
      }
      const answer = JSON.stringify(answerTo(texts));
      for (const piece of [answer.slice(0, 5), answer.slice(5)]) {
        progress.report(new vscode.LanguageModelTextPart(piece));
      }
    },
  });
}

exports.activate = () => {
  const api = extensions.getExtension("title-lsp.title-lsp").exports;
  const titleChanges = [];
  api.onDidChangeTitle((change) => titleChanges.push(change));

  const actions = {
    provideModels(answers) {
      if (!script) {
        provideModels();
      }
      script = { ...answers, asked: [] };
    },
    asked: () => script.asked,
    async openFile({ path, line }) {
      const selection = new vscode.Range(line - 1, 0, line - 1, 0);
      await window.showTextDocument(vscode.Uri.file(path), { selection });
    },
    activeText: () => window.activeTextEditor?.document.getText(),
    terminals: () => window.terminals.map(({ name }) => name),
    turn: api.turn,
    rename: api.rename,
    list: api.list,
    titleChanges: () => titleChanges,
    closeTerminals: () => window.terminals.map((terminal) => terminal.dispose()),
    execute: ({ command, args = [] }) => commands.executeCommand(command, ...args),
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
