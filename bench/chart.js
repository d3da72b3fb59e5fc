// Draws the headline ratios as bars on a log scale, which start from "the same as the peer".

import { times } from './report.js';

const WIDTH = 800;
const ROW = 24;
const PLOT = { left: 310, right: 690, top: 64 };

// Its own background keeps the text readable where a page's theme is not the system's.
const STYLE = `
  svg { --page: #fff; --ink: #1f2328; --faint: #59636e; --grid: #d1d9e0; --win: #0969da; --loss: #bc4c00 }
  @media (prefers-color-scheme: dark) {
    svg { --page: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --grid: #3d444d; --win: #4493f8; --loss: #f0883e }
  }
  text { font: 13px system-ui, sans-serif; fill: var(--ink) }
  .page { fill: var(--page) } .win { fill: var(--win) } .loss { fill: var(--loss) }
  .group { font-weight: 600 } .faint { fill: var(--faint) }
  .end { text-anchor: end } .middle { text-anchor: middle }
  .grid { stroke: var(--grid) } .even { stroke: var(--faint) } .target { stroke: var(--ink); stroke-width: 2.5 }`;

const escaped = (words) => words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const text = (x, y, words, kind = '') => `<text x="${x}" y="${y}" class="${kind}">${escaped(words)}</text>`;
const upright = (x, top, bottom, kind) => `<path d="M${x} ${top}V${bottom}" class="${kind}"/>`;
const inWords = (ratio) => (ratio >= 1 ? `${times(ratio)} less` : `${times(1 / ratio)} more`);

/** The SVG of `groups`, which maps each title to its `{ label, ratio, target }`s. Below 1, forkline loses. */
export function chart(groups) {
  const values = Object.values(groups).flatMap((bars) => bars.flatMap(({ ratio, target }) => [ratio, target ?? 1]));
  const [low, high] = [Math.min(1, ...values), Math.max(10, ...values)].map(Math.log10);
  const perDecade = (PLOT.right - PLOT.left) / (high - low);
  const place = (ratio) => Math.round(PLOT.left + perDecade * (Math.log10(ratio) - low));

  const shapes = [];
  let y = PLOT.top;
  for (const [title, bars] of Object.entries(groups)) {
    shapes.push(text(16, (y += ROW), title, 'group'));
    for (const { label, ratio, target } of bars) {
      const [from, to] = [place(Math.min(1, ratio)), place(Math.max(1, ratio))];
      shapes.push(text(28, (y += ROW), label), text(WIDTH - 16, y, inWords(ratio), 'end'));
      const kind = ratio >= 1 ? 'win' : 'loss';
      shapes.push(`<rect x="${from}" y="${y - 11}" width="${to - from}" height="13" class="${kind}"/>`);
      if (target) shapes.push(upright(place(target), y - 15, y + 6, 'target'));
    }
    y += ROW / 3;
  }

  const first = Math.ceil(low);
  const ticks = Array.from({ length: Math.floor(high) - first + 1 }, (_, step) => 10 ** (first + step));
  const axis = ticks.flatMap((ratio) => [
    upright(place(ratio), PLOT.top, y, ratio === 1 ? 'even' : 'grid'),
    text(place(ratio), PLOT.top - 8, ratio === 1 ? 'the same' : inWords(ratio), 'faint middle'),
  ]);
  const title = "forkline's cost beside Genkit's";
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" viewBox="0 0 ${WIDTH} ${y + 8}" role="img">
<title>${title}</title>
<style>${STYLE}
</style>
<rect width="100%" height="100%" rx="8" class="page"/>
${text(16, 26, title, 'group')}
${upright(WIDTH - 64, 12, 31, 'target')}${text(WIDTH - 16, 26, 'target', 'faint end')}
${[...axis, ...shapes].join('\n')}
</svg>
`;
}
