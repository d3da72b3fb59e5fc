import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import puppeteer from 'puppeteer-core';

const CHROMIUM_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  // Chromium refuses to run as root with its sandbox.
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  
];

// Without a screen it reports no mouse, and what appears on hover would go untested.
const FIREFOX_SETTINGS = { 'ui.primaryPointerCapabilities': 6, 'ui.allPointerCapabilities': 6 };

function onPath(...names) {
  const folders = process.env.PATH.split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** Starts the browser that FORKLINE_CHROMIUM or FORKLINE_FIREFOX names, or else one on PATH. */
export function launchBrowser() {
  const { FORKLINE_CHROMIUM, FORKLINE_FIREFOX } = process.env;
  const chromium =
    FORKLINE_CHROMIUM ??
    (FORKLINE_FIREFOX ? undefined : onPath('chromium', 'chromium-browser', 'google-chrome'));
  if (chromium) return puppeteer.launch({ executablePath: chromium, args: CHROMIUM_FLAGS });
  const executablePath = FORKLINE_FIREFOX ?? onPath('firefox');
  if (!executablePath) throw new Error('no browser: set FORKLINE_CHROMIUM or FORKLINE_FIREFOX');
  return puppeteer.launch({ browser: 'firefox', executablePath, extraPrefsFirefox: FIREFOX_SETTINGS });
}
