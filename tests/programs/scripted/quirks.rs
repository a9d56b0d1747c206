//! How this run of the server differs from a plain, well-behaved one. Other arguments change nothing.
//!
//! | Argument | Effect |
//! |---|---|
//! | `--encoding=NAME` | negotiates `utf-8` or `utf-32` |
//! | `--links`, `--flat`, `--changes` | location links, flat outlines, edits as `changes` |
//! | `--uris=bare`, `--uris=lower` | escapes nothing in URIs, or escapes in lower case |
//! | `--push=versioned`, `undated`, `late`, `never` | pushes diagnostics, and offers no pull |
//! | `--source=NAME` | the source of its diagnostics |
//! | `--watch=GLOB` | asks to hear of these files too |
//! | `--without=CAPABILITY` | does not offer it |
//! | `--loading` | reports progress, and knows only open files, until it is released |
//! | `--hold=METHOD` | answers only once it is released |
//! | `--hold-with=FILE` | holds every request while this file exists |
//! | `--reply=METHOD=JSON` | gives this result; `$ROOT` stands for the root's URI |
//! | `--refuse=METHOD=CODE`, `--refuse-once=...` | gives this error |
//! | `--say=METHOD=JSON`, `--print=METHOD=TEXT` | first sends this message, or these bare bytes |
//! | `--crash=METHOD`, `--crash-once=METHOD` | exits with code 3; once means in one process only |
//! | `--flood=METHOD` | first writes megabytes to stderr |
//! | `--absent` | exits at once, as a shim does whose program is missing |
//! | `--deaf` | reads nothing after `initialized` |
//! | `--stubborn` | ignores `exit`, signals and the end of input, and leaves children and files |

pub struct Quirks(pub Vec<String>);

impl Quirks {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|word| word.strip_prefix("--") == Some(name))
    }

    /// What follows `--name=`, each time that it is given.
    pub fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let start = format!("--{name}=");
        self.0.iter().filter_map(move |word| word.strip_prefix(&start))
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }
}
