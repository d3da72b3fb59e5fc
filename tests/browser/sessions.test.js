import assert from 'node:assert/strict';
import { test } from 'node:test';
import { finish, hold, latestTree, numbered, seed, seedChain, start, startBehindHost } from './support/index.js';

test('a reply goes on while another chat is open', async (t) => {
  const { app, model, server } = await start(t, { handler: hold, variants: 1 });
  await seed(server, null, 'Other');
  await app.send('Slow');
  const call = await model.nextCall();
  call.write('One ');
  await app.sees('One');
  await app.shows('.session.current', ['Slow']);
  await app.click('nav a', 'Other');
  call.write('two ');
  await app.reads('Other', 'Re: Other');
  await app.idle();
  await app.click('nav a', 'Slow');
  await app.reads('Slow', 'One two');
  await app.find('button', 'Stop');
  finish(call, 'three');
  await app.reads('Slow', 'One two three');
  await app.back();
  await app.reads('Other', 'Re: Other');
});

test('the sidebar pages, renames and deletes', async (t) => {
  const { app, server } = await start(t);
  for (const question of numbered(34)) await seed(server, null, question);
  const ids = await seedChain(server, null, ['Latest', 'More', 'Most']);
  await app.goto(`${server.url}/?snapshotId=${ids.at(-1)}`);
  await app.counts('nav li', 30);
  await app.press('Show older chats');
  await app.counts('nav li', 35);

  await app.press('Rename chat', '.session.current');
  await app.rewrite('nav input', '<b>Cats</b>');
  await app.shows('h1, .session.current', ['<b>Cats</b>', '<b>Cats</b>']);
  assert.equal((await latestTree(server)).title, '<b>Cats</b>');

  await app.press('Delete chat', '.session.current');
  await app.press('Cancel', 'dialog');
  await app.counts('dialog', 0);
  await app.press('Delete chat', '.session.current');
  await app.press('Delete 3 turns', 'dialog');
  await app.find('.welcome');
  await app.counts('nav li', 34);
  assert.equal(await app.snapshotId(), null);
});

test('a chat beyond the loaded pages has its title', async (t) => {
  const { app, server } = await start(t);
  const [oldest] = await seedChain(server, null, ['Oldest']);
  for (const question of numbered(31)) await seed(server, null, question);
  await app.goto(`${server.url}/?snapshotId=${oldest}`);
  await app.counts('nav li', 30);
  await app.shows('h1, .session.current', ['Oldest']);
});

test('each chat keeps its draft through a switch and a reload', async (t) => {
  const { app, server } = await start(t);
  await seed(server, null, 'Other');
  await app.type('For a new chat');
  await app.reload();
  await app.hasDraft('For a new chat');
  await app.click('nav a', 'Other');
  await app.reads('Other', 'Re: Other');
  await app.type('For the other');
  await app.press('Edit question');
  await app.find('.editor textarea:focus');
  await app.page.keyboard.type('!');
  await app.reload();
  await app.hasDraft('For the other');
  await app.press('Edit question');
  await app.until(() => document.querySelector('.editor textarea')?.value.includes('!'));
  await app.press('New chat');
  await app.hasDraft('For a new chat');
});

test('a message that is still waiting at a reload returns to the composer', async (t) => {
  const { app } = await start(t, { handler: hold, variants: 1 });
  await app.send('First');
  await app.sees('First', 'nav');
  await app.send('Second');
  await app.find('.queued');
  await app.reload();
  await app.reads('First');
  await app.hasDraft('Second');
});

test('a message that the server rejects returns to the composer', async (t) => {
  const { app, host } = await startBehindHost(t);
  await app.ask('First');
  const url = await app.url();
  host.answers.fan = [429, { status: 'RESOURCE_EXHAUSTED', message: 'too many turns' }];
  await app.send('Second');
  await app.sees('Too many turns.', '[role=alert]');
  await app.hasDraft('Second');
  await app.reads('First', 'You said: First');
  assert.equal(await app.url(), url);
  host.answers = {};
  await app.press('Send');
  await app.reads('First', 'You said: First', 'Second', 'You said: Second');
  await app.counts('[role=alert]', 0);
});

test('a lost connection is shown, and heals with nothing missed or doubled', async (t) => {
  const { app, host, model } = await startBehindHost(t, hold);
  await app.send('Count');
  const call = await model.nextCall();
  call.write('One ');
  await app.sees('One');
  host.cut();
  await app.sees('Reconnecting', '[role=alert]');
  call.write('two ');
  host.mend();
  await app.reads('Count', 'One two');
  finish(call, 'three');
  await app.idle();
  await app.counts('[role=alert]', 0);

  host.cut();
  await app.reload();
  await app.sees('Reconnecting', '[role=alert]');
  await app.send('Again');
  host.mend();
  finish(await model.nextCall(), 'Four');
  await app.reads('Count', 'One two three', 'Again', 'Four');
  await app.counts('[role=alert]', 0);
});

test('the download of the local model is shown, with how to use a larger one', async (t) => {
  const { app, host } = await startBehindHost(t);
  const info = (loading) => [200, { result: { name: 'assistant', models: [{ name: 'local/tiny', images: false, loading }] } }];
  host.answers.info = info({ doneBytes: 100e6, totalBytes: 400e6 });
  await app.reload();
  await app.sees('Downloading tiny: 100 of 400 MB', 'footer');
  await app.sees('--model googleai/gemini-flash-latest');
  host.answers.info = info({ doneBytes: 300e6, totalBytes: 400e6 });
  await app.find('progress[value="300"]');
  host.answers.info = info();
  await app.counts('progress, [role=alert]', 0);
});
