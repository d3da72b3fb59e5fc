import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

import { npmPackage } from '../tests/support/index.js';

/** The path of one of the built npm package's exports. */
export const resolveExport = (name) => createRequire(join(npmPackage, 'package.json')).resolve(name);

/** The built npm package. */
export const importPackage = () => import(pathToFileURL(resolveExport('remote-agent')));
