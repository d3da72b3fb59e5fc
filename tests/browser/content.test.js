import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { finish, hold, seed, start } from './support/index.js';
import { PIXEL, RICH_REPLY } from './support/samples.js';

const html = (app, selector) => app.page.$eval(selector, (element) => element.innerHTML);

test('a reply shows tables, highlighted code, folded reasoning and what it took', async (t) => {
  const handler = () => [{ reasoning_content: 'Let me think.' }, RICH_REPLY];
  const { app } = await start(t, { handler, variants: 1 });
  await app.ask('Explain');
  await app.shows('th', ['Way', 'Copies', 'Cost']);
  await app.shows('.code .keyword', ['fn', 'let']);
  await app.shows('details:not([open])', ['Reasoning Let me think.']);
  await app.until(() => /^a · .*\d m?s/.test(document.querySelector('.facts').textContent));

  // A browser under test may not have the system's clipboard.
  await app.page.evaluate(() => {
    navigator.clipboard.writeText = async (text) => void (window.copied = text);
  });
  await app.press('Copy code');
  await app.find('[data-said=Copied]');
  assert.equal(await app.page.evaluate(() => window.copied), /```rust\n(.*)\n```/s.exec(RICH_REPLY)[1]);
  await app.press('Copy reply');
  await app.until((text) => window.copied === text, RICH_REPLY);
});

test('a streamed reply leaves its finished blocks alone, and ends as if drawn whole', async (t) => {
  const { app, model } = await start(t, { handler: hold });
  await app.send('Explain');
  const [slow, quick] = [await model.nextCall(), await model.nextCall()];
  const text = `${RICH_REPLY}\n\n1. one\n\n2. two\n\n       code\n\nTitle\n===\n\n#tag\n\nEnd`;
  slow.write('Start\n\nNext\n');
  await app.shows('.markdown p', ['Start', 'Next']);
  const first = await app.find('.markdown p', 'Start');
  for (const piece of text.match(/.{1,7}/gs)) {
    slow.write(piece);
    await app.page.evaluate(() => new Promise(requestAnimationFrame));
  }
  slow.end();
  finish(quick, `Start\n\nNext\n${text}`);
  await app.idle();
  assert.ok(await first.evaluate((element) => element.isConnected));
  assert.equal(await html(app, '.column:first-child .markdown'), await html(app, '.column:last-child .markdown'));
});

test('hostile text stays text, and loads nothing', async (t) => {
  let requests = 0;
  const spy = createServer((_, response) => response.end(String(++requests)));
  await once(spy.listen(0, '127.0.0.1'), 'listening');
  t.after(() => spy.close().closeAllConnections());
  const outside = `http://127.0.0.1:${spy.address().port}/a.png`;
  const markup = `<img src="${outside}" onerror="window.ran = 1"><script>window.ran = 1</script>`;
  const text = [
    markup,
    `Inline <b onclick="window.ran = 1">bold</b> <iframe src="${outside}"></iframe>`,
    '[a](javascript:window.ran=1) [b](JaVa&#x53;cript:1) [c](data:text/html,x) <vbscript:x> [d](//x) [e][f]',
    `![cat](${outside}) ![svg](data:image/svg+xml,x) [safe](${outside})`,
    '```"><script>\n</code><script>window.ran = 1</script>\n```',
    `${'>'.repeat(5000)} deep`,
    '<div onclick="window.ran = 1">block</div>',
    '[f]: javascript:1',
  ].join('\n\n');
  const { app, server } = await start(t);
  const id = await seed(server, null, [{ text: markup }, { media: { url: outside, contentType: 'image/png' } }], text);
  await app.goto(`${server.url}/?snapshotId=${id}`);
  await app.press('Map');
  await app.sees('<img', '.cell');
  await app.sees('deep');
  await app.shows('.bubble, .markdown > :first-child', [markup, markup]);
  await app.sees('<div onclick', '.verbatim');
  await app.counts('body :is(img, script, iframe, [onclick], [onerror])', 0);
  await app.shows('main a', ['Attachment (image/png)', 'Image: cat', 'safe']);
  await app.counts(`main a[href="${outside}"][rel~=noreferrer]`, 3);
  assert.equal(await app.page.evaluate(() => window.ran), undefined);
  assert.equal(requests, 0);
});

test('an attached image survives a reload and reaches the model', async (t) => {
  const { app, model } = await start(t, { variants: 1 });
  const attach = (name, type) =>
    app.page.$eval('input[type=file]', (field, url, ...file) => {
      const transfer = new DataTransfer();
      const bytes = Uint8Array.from(atob(url.split(',')[1]), (letter) => letter.charCodeAt(0));
      transfer.items.add(new File([bytes], file[0], { type: file[1] }));
      field.files = transfer.files;
      field.dispatchEvent(new Event('change'));
    }, PIXEL, name, type);
  await attach('notes.pdf', 'application/pdf');
  await app.sees('notes.pdf', '[role=alert]');
  await attach('dot.png', 'image/png');
  await app.find('.thumbnail');
  await app.reload();
  await app.find('.thumbnail');
  await app.ask('What is this?');
  await app.until(() => document.querySelector('main img')?.naturalWidth === 1);
  await app.counts('.thumbnail', 0);
  assert.equal(model.calls[0].body.messages.at(-1).content[0].image_url.url, PIXEL);
});
