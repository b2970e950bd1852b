// Bundles the extension into out/, with the licences of the packages that went into it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const extension = await build({
  entryPoints: ["src/extension.ts"],
  outfile: "out/extension.js",
  bundle: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  metafile: true,
});
const reader = await build({
  entryPoints: ["src/page/main.ts"],
  outfile: "out/reader.js",
  bundle: true,
  minify: true,
  target: "chrome122",
  metafile: true,
});

const packageFolder = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const folders = Object.keys({ ...extension.metafile.inputs, ...reader.metafile.inputs }).flatMap(
  (file) => file.match(packageFolder)?.[0] ?? [],
);
const notices = [...new Set(folders)].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  const name = folder.split("node_modules/").at(-1);
  return `${name}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
});
writeFileSync("out/third-party-licences.txt", notices.join("\n\n"));
