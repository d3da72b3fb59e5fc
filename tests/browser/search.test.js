import assert from 'node:assert/strict';
import { test } from 'node:test';
import { NARROW, audit, call, numbered, seed, seedChain, start } from './support/index.js';

async function searchFor(app, query) {
  await app.page.keyboard.down('Control');
  await app.page.keyboard.press('k');
  await app.page.keyboard.up('Control');
  await app.rewrite('#search', query);
}

/** Waits until the message that was found starts with `text`, has the keyboard and is in view. */
function isAt(app, text) {
  return app.until((wanted) => {
    const found = document.querySelector('main .found:focus');
    const frame = document.querySelector('main').getBoundingClientRect();
    const top = found?.getBoundingClientRect().top;
    return found?.textContent.includes(wanted) && top >= frame.top && top < frame.bottom - 30;
  }, text);
}

const scrollTo = (app, top) => app.page.$eval('main', (main, to) => (main.scrollTop = to), top);

test('a hit opens its own branch, and its snippet stays text', async (t) => {
  const { app, server } = await start(t);
  const root = await seed(server, null, 'Pets');
  const found = await seed(server, root, 'Name?', 'Try <img src=x> Crème');
  const leaf = await seed(server, found, 'Thanks');
  await seed(server, root, 'Name?', 'Miso');

  await searchFor(app, 'img cre');
  await app.shows('.hit .hint', ['Try <img src=x> Crème']);
  await app.shows('.hit mark', ['img', 'Crè']);
  await app.shows('nav [role=status]', ['1 result']);
  await app.page.keyboard.press('ArrowDown');
  await app.page.keyboard.press('Enter');
  await app.reads('Pets', 'Re: Pets', 'Name?', 'Try <img src=x> Crème', 'Thanks', 'Re: Thanks');
  await isAt(app, 'Crème');
  assert.equal(await app.snapshotId(), leaf);
  await audit(app);

  await searchFor(app, 'giraffe');
  await app.shows('nav [role=status]', ['Nothing found']);
  await app.page.keyboard.press('Escape');
  await app.find('.sessions:not([hidden]) .session', 'Pets');
});

test('hits come in pages, and one deep in a long chat is shown without drawing the rest', async (t) => {
  const { app, server } = await start(t, { variants: 1 });
  const ids = await seedChain(server, null, numbered(150), 'A reply\n\nof two paragraphs');
  await searchFor(app, 'paragraphs');
  await app.counts('.hit', 20);
  await app.press('Show more results');
  await app.counts('.hit', 40);

  await searchFor(app, 'q30 ');
  await app.shows('.hit .hint', ['You: Q30']);
  await app.click('.hit');
  await isAt(app, 'Q30');
  assert.equal(await app.snapshotId(), ids.at(-1));
  assert.ok((await app.page.$$('.exchange')).length < 50);
  await scrollTo(app, 0);
  await app.sees('Q10');
  await scrollTo(app, 1e6);
  await app.sees('Q60');

  await app.ask('Next');
  await app.sees('Q150');
  await app.sees('Next');
  assert.ok((await app.page.$$('.exchange')).length < 50);
  await app.click('.hit');
  await isAt(app, 'Q30');
});

test('in a narrow window a hit closes the sidebar, also one among variants on offer', async (t) => {
  const { app, server } = await start(t, { viewport: NARROW });
  const input = { message: { role: 'user', content: [{ text: 'My name is Ann' }] } };
  await call(server, 'fan', { input, entries: ['a', 'b'].map((snapshotId) => ({ snapshotId, base: 'root' })) });
  await searchFor(app, 'my name is ann');
  await app.click('.hit', 'My name is AnnYou');
  await isAt(app, 'My name is Ann');
  await app.counts('nav', 0);
  await app.counts('.column', 2);
});
