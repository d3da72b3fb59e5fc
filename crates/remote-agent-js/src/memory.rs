//! WebAssembly's memory, which grows in few, large steps.

use std::arch::wasm32::memory_size;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};

/// Smaller and faster than the default allocator.
#[global_allocator]
static ALLOCATOR: WasmDynamicTalc = new_wasm_dynamic_allocator();

const PAGE_BYTES: usize = 64 << 10;

/// If the memory has grown, makes room for a quarter more. The allocator alone grows it page by
/// page, and V8 counts each step towards a full garbage collection.
pub fn keep_headroom() {
    static KNOWN_PAGES: AtomicUsize = AtomicUsize::new(0);
    if memory_size(0) > KNOWN_PAGES.load(Ordering::Relaxed) {
        let mut room = Vec::<u8>::new();
        let _best_effort = room.try_reserve_exact(memory_size(0) / 4 * PAGE_BYTES);
        drop(black_box(room));
        KNOWN_PAGES.store(memory_size(0), Ordering::Relaxed);
    }
}
