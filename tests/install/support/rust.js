// Rust projects that are made of the snippets of docs/installing.md.
import { pathToFileURL } from 'node:url';
import { root, snippets } from '../../support/index.js';
import { Project } from './project.js';

/** A clone of what is committed. */
export async function clone() {
  const project = new Project();
  await project.run('git', ['clone', '--quiet', root, '.']);
  return project;
}

/** The names of the crates of a clone that may be published. */
export async function publicCrates(repository) {
  const metadata = await repository.run('cargo', ['metadata', '--format-version=1', '--no-deps']);
  return JSON.parse(metadata).packages.flatMap(({ name, publish }) => (publish ? [] : name));
}

export const gitUrl = (folder) => pathToFileURL(folder).href;

/** The project under `heading`, with its code in `file` and forkline from `repository`. */
export function projectFromGuide(heading, file, repository) {
  const block = (language) => snippets('docs/installing.md', language, heading)[0];
  const dependencies = block('toml').replace('URL', gitUrl(repository));
  const project = new Project();
  project.write('Cargo.toml', `[package]\nname = "newcomer"\nedition = "2024"\n\n${dependencies}`);
  project.write(file, block('rust'));
  return project;
}

/** Runs `cargo build`, and resolves to its messages and the file that it made of the project. */
export async function build(project, ...args) {
  const format = '--message-format=json-render-diagnostics';
  const lines = (await project.run('cargo', ['build', format, ...args])).split('\n');
  const messages = lines.map((line) => JSON.parse(line));
  const { executable, filenames } = messages.findLast(({ target }) => target?.name === 'newcomer');
  return { messages, built: executable ?? filenames[0] };
}
