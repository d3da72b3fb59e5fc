import assert from 'node:assert/strict';

export const WIDE = { width: 1280, height: 800 };
export const NARROW = { width: 360, height: 740 };

/** The app in one tab, driven as a person would. Every method waits for what it needs. */
export class App {
  /** Opens `url` in a browser context of its own, which shares no storage with any other. */
  static async open(browser, url, viewport = WIDE) {
    const context = await browser.createBrowserContext();
    const app = new App(await context.newPage());
    await app.page.setViewport(viewport);
    await app.goto(url);
    return app;
  }

  constructor(page) {
    this.page = page;
    /** Uncaught errors, which include every panic, and what the page's policy blocked. */
    this.errors = [];
    page.setDefaultTimeout(20_000);
    page.on('pageerror', ({ message }) => {
      // Firefox lists a failed fetch here, even one that the app has handled.
      if (!message.startsWith('Cross-Origin Request Blocked')) this.errors.push(message);
    });
    page.on('console', (message) => {
      if (/panicked|Content.Security.Policy/.test(message.text())) this.errors.push(message.text());
    });
  }

  async close() {
    await this.page.browserContext().close();
    assert.deepEqual(this.errors, []);
  }

  async goto(url) {
    await this.page.goto(url);
    await this.find('main');
  }

  async reload() {
    await this.page.reload();
    await this.find('#composer');
  }

  back() {
    return this.page.evaluate(() => history.back());
  }

  forward() {
    return this.page.evaluate(() => history.forward());
  }

  url() {
    return this.page.evaluate(() => location.href);
  }

  async snapshotId() {
    return new URL(await this.url()).searchParams.get('snapshotId');
  }

  /** Waits until `check` holds in the page. If it never does, the error says what was shown. */
  async until(check, ...args) {
    try {
      return await this.page.waitForFunction(check, {}, ...args);
    } catch (cause) {
      const shown = await this.page.evaluate(() => document.body.innerText);
      const waited = `${check}\nwith ${JSON.stringify(args)}`;
      throw new Error(`never true: ${waited}\n\n${shown}\n${this.errors.join('\n')}`, { cause });
    }
  }

  /** The last element that matches `selector` and whose label or text starts with `name`. */
  find(selector, name = '') {
    return this.until(
      (css, start) =>
        [...document.querySelectorAll(css)].findLast(
          (it) => !it.disabled && (it.ariaLabel ?? it.textContent).trim().startsWith(start),
        ),
      selector,
      name,
    );
  }

  /** Clicks the last button of that name, within the elements that match `within`. */
  async press(name, within = 'body') {
    const button = await this.find(`${within} button`, name);
    // A button that is shown on hover takes up room only then.
    await (await button.evaluateHandle((it) => it.closest('li') ?? it)).hover();
    await button.click();
  }

  async click(selector, name) {
    await (await this.find(selector, name)).click();
  }

  async type(text) {
    await this.page.focus('#composer');
    await this.page.keyboard.type(text);
  }

  async send(text) {
    await this.type(text);
    await this.page.keyboard.press('Enter');
  }

  /** Sends a message, and waits until every reply to it has ended. */
  async ask(text) {
    const before = await this.url();
    await this.send(text);
    await this.until((url) => location.href !== url, before);
    await this.idle();
  }

  idle() {
    return this.find('main[aria-busy=false]');
  }

  /** Replaces the text of the field that has the keyboard, and presses Enter. */
  async rewrite(selector, text) {
    await (await this.find(`${selector}:focus`)).evaluate((field) => field.select());
    await this.page.keyboard.type(text);
    await this.page.keyboard.press('Enter');
  }

  setVariants(count) {
    return this.click('input[type=radio]', `${count} variant`);
  }

  /** Waits until the elements that match `selector` have exactly these texts. */
  shows(selector, texts) {
    return this.until(
      (css, wanted) =>
        JSON.stringify([...document.querySelectorAll(css)].map((it) => it.textContent.trim())) ===
        JSON.stringify(wanted),
      selector,
      texts,
    );
  }

  /** Waits until the questions and replies on screen are exactly these. */
  reads(...texts) {
    return this.shows('main .bubble, main .reply > .markdown, main .thread > .markdown', texts);
  }

  /** Waits until an element that matches `selector` contains `text`. */
  sees(text, selector = 'main') {
    return this.until(
      (css, part) => [...document.querySelectorAll(css)].some((it) => it.textContent.includes(part)),
      selector,
      text,
    );
  }

  /** Waits until exactly `count` elements match `selector`. */
  counts(selector, count) {
    return this.until((css, n) => document.querySelectorAll(css).length === n, selector, count);
  }

  hasDraft(text) {
    return this.until((wanted) => document.querySelector('#composer').value === wanted, text);
  }
}
