/** A reply with most kinds of Markdown in it. */
export const RICH_REPLY = `### Two ways to keep a history

A snapshot can **copy** its history, or point to its \`parent\`. See [persistent structures](https://example.com/trees).

| Way | Copies | Cost |
|---|---|--:|
| Whole state | every message, at every turn | 121× |
| Parent and delta | nothing | 1.8× |

\`\`\`rust
// Walks from a snapshot up to its root, and collects what each turn added on the way.
fn history(tip: &Snapshot) -> Vec<Message> {
    let path = successors(Some(tip), |it| it.parent());
    collect(path, "oldest first", 20)
}
\`\`\`

- Forks share what came before them.
- Deleting one *never* changes another.

> A branch is only a name for a path.`;

/** A PNG of one pixel. */
export const PIXEL =
  'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';
