//! Line icons on a 24-pixel grid.

use leptos::prelude::*;

/// The path of an icon.
#[derive(Clone, Copy)]
pub struct Icon(&'static str);

impl Icon {
    pub const ALERT: Self = Self("M12 3a9 9 0 1 0 .01 0M12 7.5v5.5M12 16.5v.01");
    pub const CHECK: Self = Self("M5 12.5l4.5 4.5L19 7.5");
    pub const CLOSE: Self = Self("M6 6l12 12M18 6L6 18");
    pub const COMPARE: Self = Self("M4 5h16v14H4zM12 3v18M7 12h2M15 12h2M16 11v2");
    pub const COPY: Self = Self("M9 9h11v11H9zM5 15H4V4h11v1");
    pub const EDIT: Self = Self("M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4");
    pub const EXPORT: Self = Self("M12 4v11M8 11.5l4 4 4-4M5 16v4h14v-4");
    pub const FORK: Self = Self(
        "M7 3a2 2 0 1 0 .01 0M7 17a2 2 0 1 0 .01 0M17 17a2 2 0 1 0 .01 0M7 7v10M7 8c0 6 10 2 10 9",
    );
    pub const IMAGE: Self = Self("M4 5h16v14H4zM4 16l5-5 5 5 2-2 4 4M15.5 9v.01");
    pub const IMPORT: Self = Self("M3.5 12h11M11 8l4 4-4 4M9 4h11v16H9");
    pub const LEFT: Self = Self("M14.5 6l-6 6 6 6");
    pub const MAP: Self = Self("M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4");
    pub const MERGE: Self =
        Self("M6 3v2c0 6 6 5 6 10v6M18 3v2c0 6-6 5-6 10M8.5 17.5L12 21l3.5-3.5");
    pub const MINUS: Self = Self("M5 12h14");
    pub const PLUS: Self = Self("M5 12h14M12 5v14");
    pub const REPEAT: Self = Self("M19.5 14a7.75 7.75 0 1 1-1.5-7l2 2.5M20 4v5.5h-5.5");
    pub const RIGHT: Self = Self("M9.5 6l6 6-6 6");
    pub const SEND: Self = Self("M12 19V5M6 11l6-6 6 6");
    pub const DOWN: Self = Self("M12 5v14M6 13l6 6 6-6");
    pub const SHARE: Self = Self("M12 15V4M8 7.5L12 3.5l4 4M5 12v8h14v-8");
    pub const SIDEBAR: Self = Self("M3.5 5h17v14h-17zM9.5 5v14");
    pub const STOP: Self = Self("M7 7h10v10H7z");
    pub const TARGET: Self = Self("M12 6a6 6 0 1 0 .01 0M12 3v3M12 18v3M3 12h3M18 12h3M12 12v.01");
    pub const TRASH: Self = Self("M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5");
}

/// An icon, which screen readers skip.
pub fn icon(icon: Icon) -> AnyView {
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=icon.0></path></svg> }
        .into_any()
}
