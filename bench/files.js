import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** The size of each file under `folder`, by its path. */
export function fileSizes(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  const files = paths.filter((path) => statSync(path).isFile());
  return new Map(files.map((path) => [path, statSync(path).size]));
}

export const sum = (numbers) => [...numbers].reduce((total, number) => total + number);
