import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SECRET, token } from '../cli/access.js';
import { MODEL_ARGS } from '../support/index.js';
import { audit, open, serve, start } from './support/index.js';

const VISITORS = { args: [...MODEL_ARGS, '--auth', 'visitor'] };

async function createLink(app) {
  await app.press('Share');
  await app.press('Create link', 'dialog');
  await app.counts('.shares a', 1);
  return app.page.$eval('.shares a', (link) => link.href);
}

async function signIn(app, jwt) {
  await app.find('dialog input');
  await app.page.type('dialog input', jwt);
  await Promise.all([app.page.waitForNavigation(), app.page.keyboard.press('Enter')]);
}

test('a visitor reads a shared branch, continues a copy, and loses the link when it is revoked', async (t) => {
  const { app: owner } = await start(t, { ...VISITORS, variants: 1 });
  await owner.ask('My name is Bob.');
  const link = await createLink(owner);
  await audit(owner);
  await owner.press('Close', 'dialog');
  await owner.ask('Something private');

  const visitor = await open(t, await owner.url());
  await visitor.sees('could not be opened', '[role=alert]');
  await visitor.goto(link);
  await visitor.sees('You said: My name is Bob.');
  await visitor.counts('.bubble', 1);
  await audit(visitor);
  await Promise.all([visitor.page.waitForNavigation(), visitor.press('Continue from here')]);
  await visitor.sees('You said: My name is Bob.');
  await visitor.send('What is my name?');
  await visitor.sees('Your name is Bob.');
  assert.notEqual(await visitor.snapshotId(), await owner.snapshotId());

  await owner.press('Share');
  await owner.press('Revoke link', 'dialog');
  await owner.counts('.shares a', 0);
  await visitor.goto(link);
  await visitor.sees('revoked', '[role=alert]');
  await visitor.counts('.bubble', 0);
});

test('a server that wants tokens asks for one, except to read a share', async (t) => {
  process.env.FORKLINE_JWT_SECRET = SECRET;
  const { server } = await serve(t, undefined, { args: [...MODEL_ARGS, '--auth', 'jwt'] });
  delete process.env.FORKLINE_JWT_SECRET;
  const ann = await open(t, server.url);
  await signIn(ann, token({ exp: 1 }));
  await ann.sees('no longer accepts', 'dialog');
  await audit(ann);
  await signIn(ann, 'cut short…');
  await ann.sees('no longer accepts', 'dialog');
  await signIn(ann, `Bearer ${token()}`);
  await ann.find('#sidebar-toggle');
  await ann.setVariants(1);
  await ann.ask('Hello');

  const reader = await open(t, await createLink(ann));
  await reader.sees('You said: Hello');
  await reader.press('Continue from here');
  await reader.sees('needs an access token', 'dialog');

  await ann.press('Close', 'dialog');
  await Promise.all([ann.page.waitForNavigation(), ann.press('Sign out')]);
  await ann.sees('needs an access token', 'dialog');
});
