// Opens the built page of examples/web in Chromium, and draws on it: node check_page.mjs DIRECTORY CHROMIUM

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { basename, extname } from "node:path";

// Unlike `import`, `require` searches NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");

const CONTENT_TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

const [directory, executablePath] = process.argv.slice(2);
const server = createServer((request, response) =>
  readFile(`${directory}/${basename(request.url)}`).then(
    (contents) => response.writeHead(200, { "Content-Type": CONTENT_TYPES[extname(request.url)] }).end(contents),
    () => response.writeHead(404).end(),
  ),
);
await once(server.listen(0, "127.0.0.1"), "listening");
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
try {
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/index.html`);
  const status = page.getByRole("status").filter({ hasNotText: "Loading" });
  const readOutput = (x, y) =>
    page.locator("#output").evaluate((canvas, [x, y]) => canvas.getContext("2d").getImageData(x, y, 1, 1).data[0], [x, y]);

  // A rectangle has two rings of edge pixels, 4 * (width + height) in all.
  assert.equal(await status.textContent(), `${4 * (100 + 60)} edge pixels`);
  // Orange has a luminance of 173.1. Diagonally outside a corner, each component of the gradient is that.
  assert.deepEqual([await readOutput(39, 39), await readOutput(40, 70), await readOutput(90, 70)], [245, 255, 0]);
  await page.locator("#input").click({ position: { x: 200, y: 200 } });
  assert.equal(await status.textContent(), `${4 * (100 + 60) + 4 * (16 + 16)} edge pixels`);
  console.log("the example page runs its model in Chromium");
} finally {
  await browser.close();
  server.close();
}
