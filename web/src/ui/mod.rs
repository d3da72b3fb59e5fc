//! The page and its parts.

mod approval;
mod button;
mod compare;
mod composer;
mod content;
mod conversation;
mod dialog;
mod drop;
mod editor;
mod exchange;
mod export;
mod icons;
mod import;
mod import_report;
mod notices;
mod offer;
mod options;
mod reply;
mod scroll;
mod search;
mod session_row;
mod share;
mod shared_page;
mod shell;
mod sidebar;
mod sign_in;
mod switch;
mod welcome;

pub use self::button::{Button, icon_button};
pub use self::compare::Comparison;
pub use self::dialog::{ConfirmDelete, Dialog};
pub use self::icons::{Icon, icon};
pub use self::options::model_options;
pub use self::shared_page::SharedPage;
pub use self::shell::Shell;
