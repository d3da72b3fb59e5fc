// New projects outside the checkout, which are removed when the test file ends.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { npmPackage, root, startServerProcess } from '../../support/index.js';

const projects = mkdtempSync(join(tmpdir(), 'forkline-install-'));
process.on('exit', () => rmSync(projects, { recursive: true, maxRetries: 3 }));

/** The address that the examples and the docs give for the server. */
const DEFAULT_SERVER = 'http://127.0.0.1:8787';

const QUIET = { NO_COLOR: '1', NEXT_TELEMETRY_DISABLED: '1' };

export class Project {
  folder = mkdtempSync(join(projects, 'project-'));

  /** Starts as a copy of these folders of the repository, each laid over the one before. */
  constructor(...sources) {
    const filter = (path) => !['node_modules', 'package-lock.json'].includes(basename(path));
    for (const source of sources)
      cpSync(join(root, source), this.folder, { recursive: true, filter });
  }

  write(file, text) {
    mkdirSync(dirname(join(this.folder, file)), { recursive: true });
    writeFileSync(join(this.folder, file), text);
  }

  replace(file, pattern, text) {
    this.write(file, readFileSync(join(this.folder, file), 'utf8').replace(pattern, text));
  }

  /** Has `file` name the server at `url`. */
  point(file, url) {
    this.replace(file, DEFAULT_SERVER, url);
  }

  /** Resolves to what a program prints, and rejects with that and its errors if it fails. */
  async run(program, args, { env, ...options } = {}) {
    options = { cwd: this.folder, maxBuffer: Infinity, ...options };
    options.env = { ...process.env, ...QUIET, ...env };
    try {
      return (await promisify(execFile)(program, args, options)).stdout.trim();
    } catch (error) {
      throw new Error(`${error.message}\n${error.stdout}`);
    }
  }

  npm(...args) {
    return this.run('npm', args, { shell: process.platform === 'win32' });
  }

  /** Installs the packed tarball, these `packages`, and those of its package.json. */
  async install(...packages) {
    const tarball = await this.npm('pack', '--silent', npmPackage);
    const options = ['--prefer-offline', '--no-audit', '--no-fund', '--prefix=.'];
    await this.npm('install', ...options, `remote-agent@file:${tarball}`, ...packages);
  }

  /** Runs a script of an installed package to its end. */
  tool(script, ...args) {
    return this.run(process.execPath, [join('node_modules', script), ...args]);
  }

  /** Starts a script of an installed package that serves. Resolves as `startServerProcess` does. */
  serve(script, ...args) {
    const options = { cwd: this.folder, env: QUIET };
    return startServerProcess(process.execPath, [join('node_modules', script), ...args], options);
  }
}
