import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { SECRET, token } from '../cli/access.js';
import { MODEL_ARGS } from '../support/index.js';
import { NARROW, audit, open, serve, start, startBehindHost } from './support/index.js';
import { PIXEL } from './support/samples.js';

const MARKUP = '<img src=x onerror="window.ran = 1">';
const IMAGE = { name: 'dot.png', type: 'image/png', base64: PIXEL.split(',')[1] };

const file = (name, text) => ({ name, type: '', base64: Buffer.from(text).toString('base64') });
const lines = (...chats) => chats.map((messages) => JSON.stringify({ messages })).join('\n');
const user = (content) => ({ role: 'user', content });
const assistant = (content) => ({ role: 'assistant', content });

/** A chat as ChatGPT exports it: one question with two replies, of which the first is open. */
function catChat(title) {
  const node = (id, parent, role, text) => {
    const content = { content_type: 'text', parts: [text] };
    const message = { author: { role }, content, create_time: 1.71e9, metadata: { model_slug: 'gpt-4o' } };
    return [id, { id, parent, message }];
  };
  const nodes = [
    node('q', null, 'user', 'Name my cat'),
    node('a', 'q', 'assistant', 'Miso'),
    node('b', 'q', 'assistant', 'Biscuit'),
  ];
  return { id: title, title, current_node: 'a', mapping: Object.fromEntries(nodes) };
}

/** Drags or pastes files and text onto an element. Resolves to whether the app took them. */
function hand(app, kind, selector, files, text) {
  const send = (element, type, given, words) => {
    const data = new DataTransfer();
    for (const { name, base64, ...options } of given) {
      data.items.add(new File([Uint8Array.from(atob(base64), (it) => it.charCodeAt(0))], name, options));
    }
    if (words) data.setData('text/plain', words);
    const event = new (type === 'paste' ? ClipboardEvent : DragEvent)(type, { bubbles: true, cancelable: true });
    Object.defineProperty(event, type === 'paste' ? 'clipboardData' : 'dataTransfer', { value: data });
    return !element.dispatchEvent(event);
  };
  return app.page.$eval(selector, send, kind, files, text);
}

async function drop(app, ...files) {
  await app.counts('dialog', 0);
  return hand(app, 'drop', 'main', files);
}

/** Collects what the page downloads, in place of the browser. */
function catchDownloads(app) {
  return app.page.evaluate(() => {
    const [blobs, create] = [new Map(), URL.createObjectURL];
    URL.createObjectURL = (blob) => [...blobs.set(create(blob), blob).keys()].at(-1);
    window.saved = [];
    HTMLElement.prototype.click = function () {
      window.saved.push({ name: this.download, blob: blobs.get(this.href) });
    };
  });
}

async function download(app, format) {
  await app.press(format, 'dialog');
  await app.until(() => window.saved.length > 0);
  return app.page.evaluate(async () => {
    const { name, blob } = window.saved.pop();
    return { name: name.replace(/\d{4}-\d\d-\d\d/, 'DAY'), text: await blob.text() };
  });
}

test('a dropped export is reported, opens at its open branch, and can be continued', async (t) => {
  const { app, model } = await start(t, { variants: 1 });
  const cats = file('conversations.json', JSON.stringify([catChat('Cats')]));
  assert.ok(await hand(app, 'dragover', 'nav', [cats]));
  await app.sees('Drop an export', '.drop-zone:not([hidden])');
  await drop(app, cats);
  await app.shows('.import .summary', ['1 chat added. 2 new turns in all.']);
  await app.counts('.drop-zone:not([hidden])', 0);
  await app.shows('.session > a', ['Cats']);
  await app.press('Open the latest chat');
  await app.reads('Name my cat', 'Miso');
  await app.sees('1/2', '.switch');
  await app.until(() => /^gpt-4o · imported · .*2024/.test(document.querySelector('.facts').textContent));
  await app.ask('Why?');
  assert.deepEqual(model.calls[0].body.messages.slice(-3), [user('Name my cat'), assistant('Miso'), user('Why?')]);
  await drop(app, cats);
  await app.shows('.import .summary', ['1 chat already here.']);
});

test('each chosen file gets its own report, in which markup stays text', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'forkline-import-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const broken = { ...catChat(`Broken ${MARKUP}`), mapping: 5 };
  const files = { 'some.json': [catChat(MARKUP), broken], 'none.json': [broken], 'notes.txt': 'Buy milk' };
  Object.entries(files).forEach(([name, content]) => writeFileSync(join(folder, name), JSON.stringify(content)));
  const { app } = await start(t, { viewport: NARROW });
  await app.page.$eval('#import-files', (field) => {
    field.addEventListener('click', (event) => (event.preventDefault(), (window.browsed = true)));
  });
  await app.press('Import from');
  await app.until(() => window.browsed);
  await (await app.find('#import-files')).uploadFile(...Object.keys(files).map((name) => join(folder, name)));
  await app.find('.import button:focus', 'Done');
  await app.shows('.import .summary', ['1 chat added. 2 new turns in all.', '', '']);
  await app.counts('.import [role=alert]', 2);
  await app.sees('No conversation could be read', 'section:nth-of-type(2) [role=alert]');
  for (const nth of [1, 2]) await app.sees(`Broken ${MARKUP}`, `section:nth-of-type(${nth}) details`);
  await audit(app);
  await app.press('Open the latest chat');
  await app.shows('h1', [MARKUP]);
  await app.counts('body img', 0);
});

test('a dropped folder is answered with advice', async (t) => {
  const { app } = await start(t);
  // Only a person can drag a folder.
  await app.page.evaluate(() => (DataTransferItem.prototype.webkitGetAsEntry = () => ({ isDirectory: true })));
  await drop(app, file('export', ''));
  await app.sees('Zip it', '[role=alert]');
  await app.counts('dialog', 0);
});

test('an import shows its progress, and Cancel ends it and those that wait', async (t) => {
  const { app, host } = await startBehindHost(t);
  const asked = new Promise((resolve) => (host.answers.import = resolve));
  await drop(app, file('one.json', '[]'), file('two.json', '[]'));
  const response = await asked;
  await app.find('.import progress:indeterminate');
  await app.sees('1 more file', '.import');
  response.write('data: {"message":{"fraction":0.5,"conversations":7}}\n\n');
  await app.find('.import progress[value="50"]');
  await app.sees('7 chats so far', '.import');
  await audit(app);
  await Promise.all([once(response, 'close'), app.press('Cancel')]);
  await app.find('.import button', 'Done');
  await app.sees('Cancelled', '.import .summary');
  await app.shows('.import h3', ['one.json']);
});

test('system messages, tool calls and missing halves of imported turns read as history', async (t) => {
  const { app, model } = await start(t, { variants: 1 });
  const call = { id: 'c', type: 'function', function: { name: 'weather', arguments: '{}' } };
  const calling = { ...assistant(null), tool_calls: [call] };
  await drop(app, file('a.jsonl', lines([{ role: 'system', content: 'Be brief' }, user('Rain?'), calling, user('Well?')])));
  await app.press('Open the latest chat');
  await app.shows('main summary', ['System message', 'Call weather', 'Result weather']);
  await app.shows('main .ending', ['No reply']);
  await app.counts('[aria-label=Regenerate]', 2);
  await app.press('Regenerate');
  await app.reads('Rain?', 'Well?', 'You said: Well?');
  assert.equal(model.calls.length, 1);
});

test('a reply without a question is edited without its system message, and is not regenerated', async (t) => {
  const { app } = await start(t);
  await drop(app, file('a.jsonl', lines([{ role: 'system', content: 'Be kind' }, assistant('Well done')])));
  await app.press('Open the latest chat');
  await app.reads('Well done');
  await app.counts('[aria-label=Regenerate]', 0);
  await app.press('Map');
  await app.shows('.peek > *', ['No question', 'Well done', 'imported']);
  await app.press('Edit reply');
  await app.until(() => document.querySelector('.editor textarea')?.value === 'Well done');
});

test('imported images, reasoning and failed replies are shown, and a failure can be tried again', async (t) => {
  const { app } = await start(t, { variants: 1 });
  const image = { type: 'image_url', image_url: { url: PIXEL } };
  await drop(app, file('a.jsonl', lines([user([image]), { ...assistant('A dot'), reasoning_content: 'Hm' }])));
  await app.press('Open the latest chat');
  await app.shows('main summary', ['Reasoning']);
  await app.until(() => document.querySelector('main img')?.naturalWidth === 1);
  const failed = { id: 'a', parentId: 'q', ...assistant(''), error: { content: 'out of credit' } };
  const messages = { q: { id: 'q', ...user('Hi') }, a: failed };
  await drop(app, file('webui.json', JSON.stringify({ title: 'Hi', history: { currentId: 'a', messages } })));
  await app.press('Open the latest chat');
  await app.sees('Out of credit', 'main .notice');
  await app.press('Try again');
  await app.reads('Hi', 'You said: Hi');
});

test('a paused tool call from a file is never offered for approval', async (t) => {
  const { app } = await start(t, { variants: 1 });
  const paused = { toolRequest: { name: 'pay', ref: '1', input: {} }, metadata: { interrupt: true } };
  const messages = [{ role: 'user', content: [{ text: 'Pay' }] }, { role: 'model', content: [paused] }];
  const snapshot = { snapshotId: 's', sessionId: 'c', createdAt: '2026-01-01T00:00:00Z', status: 'completed' };
  await drop(app, file('s.json', JSON.stringify({ ...snapshot, finishReason: 'interrupted', state: { messages } })));
  await app.press('Open the latest chat');
  await app.shows('main .ending', ['Paused at a tool call']);
  await app.counts('.approval', 0);
  await app.ask('Never mind');
  await app.sees('You said: Never mind');
});

test('a dropped or pasted image goes to the composer, and text is left to the browser', async (t) => {
  const { app } = await start(t);
  assert.ok(await drop(app, IMAGE));
  await app.counts('.thumbnail', 1);
  assert.ok(await hand(app, 'paste', '#composer', [IMAGE]));
  await app.counts('.thumbnail', 2);
  assert.ok(!(await hand(app, 'paste', '#composer', [IMAGE], 'A cell of a table')));
  for (const kind of ['dragover', 'drop']) assert.ok(!(await hand(app, kind, '#composer', [], 'Words')));
  await hand(app, 'dragstart', '.thumbnail img', [IMAGE]);
  assert.ok(!(await drop(app, IMAGE)));
  await app.counts('dialog, [role=alert]', 0);
});

test('every export is saved under a safe name, with a token too, and ours comes back in', async (t) => {
  process.env.FORKLINE_JWT_SECRET = SECRET;
  const { server } = await serve(t, undefined, { args: [...MODEL_ARGS, '--auth', 'jwt'] });
  delete process.env.FORKLINE_JWT_SECRET;
  const app = await open(t, server.url);
  await app.page.evaluate((jwt) => localStorage.setItem('forkline:token', jwt), token());
  await app.reload();
  await app.find('#sidebar-toggle');
  await catchDownloads(app);
  await drop(app, file('c.json', JSON.stringify([catChat('Other')])));
  await app.press('Done');
  await drop(app, file('c.json', JSON.stringify([catChat('../Cats: "naïve" <b>')])));
  await app.press('Open the latest chat');
  await app.reads('Name my cat', 'Miso');
  await app.sees('Cats', 'h1');

  await app.press('Export this chat');
  const branch = await download(app, 'Markdown');
  assert.equal(branch.name, 'Cats-naïve-b-DAY.md');
  assert.deepEqual(branch.text.match(/Other|Miso|Biscuit/g), ['Miso']);
  assert.deepEqual((await download(app, 'forkline')).text.match(/Other|Miso|Biscuit/g), ['Miso', 'Biscuit']);
  await app.press('Close', 'dialog');

  await app.press('Export all');
  await app.press('TRL pairs');
  await app.sees('no pairs yet', 'dialog [role=status]');
  await audit(app);
  const store = await download(app, 'Genkit store');
  assert.deepEqual([store.name, store.text.slice(0, 2)], ['forkline-DAY-genkit.zip', 'PK']);
  assert.match((await download(app, 'Markdown')).text, /Other/);
  const all = await download(app, 'forkline');
  await app.press('Close', 'dialog');
  await drop(app, file(all.name, all.text));
  await app.shows('.import .summary', ['2 chats already here.']);
});

test('a pick is exported as a pair', async (t) => {
  let count = 0;
  const { app } = await start(t, { handler: () => `Reply ${++count}` });
  await catchDownloads(app);
  await app.ask('Hi');
  await app.counts('.column .markdown', 2);
  const [rejected, chosen] = await app.page.$$eval('.column .markdown', (all) => all.map((it) => it.textContent));
  await Promise.all([app.page.waitForResponse((it) => it.url().endsWith('/pick')), app.press('Pick variant 2')]);
  await app.press('Export all');
  const trl = JSON.parse((await download(app, 'TRL pairs')).text);
  assert.deepEqual(trl, { prompt: [user('Hi')], chosen: [assistant(chosen)], rejected: [assistant(rejected)] });
  assert.deepEqual(JSON.parse((await download(app, 'OpenAI pairs')).text).preferred_output, trl.chosen);
});

test('a download that is cut off saves nothing', async (t) => {
  const { app, host } = await startBehindHost(t);
  await app.ask('Hello');
  await catchDownloads(app);
  host.answers.export = (response) => response.write('# The start', () => response.socket.end());
  await app.press('Export all');
  await app.press('Markdown');
  await app.sees('Nothing was saved', 'dialog [role=alert]');
  assert.equal(await app.page.evaluate(() => window.saved.length), 0);
});
