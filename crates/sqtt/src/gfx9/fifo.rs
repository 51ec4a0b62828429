//! A queue that is nearly always short and often empty. It costs less than a ring buffer.

#[derive(Debug, Default)]
pub(super) struct Fifo<T> {
    items: Vec<T>,
    /// The items before this one have been taken.
    head: usize,
}

impl<T: Copy> Fifo<T> {
    #[inline]
    pub fn push(&mut self, item: T) {
        if self.items.len() == self.items.capacity() {
            self.make_room_and_push(item);
        } else {
            self.items.push(item);
        }
    }

    /// Those that are not taken yet.
    pub fn waiting(&mut self) -> &mut [T] {
        &mut self.items[self.head..]
    }

    #[cold]
    fn make_room_and_push(&mut self, item: T) {
        self.items.drain(..std::mem::take(&mut self.head));
        self.items.reserve(self.items.len().max(64));
        self.items.push(item);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        let item = *self.items.get(self.head)?;
        self.head += 1;
        Some(item)
    }

    #[inline]
    pub fn pop_if(&mut self, is_due: impl FnOnce(T) -> bool) -> Option<T> {
        let item = self.items.get(self.head).copied().filter(|&item| is_due(item))?;
        self.head += 1;
        Some(item)
    }
}
