//! A pool of the host memory that a device can reach.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use crate::{Code, Error, HostArray, Result};

const SMALLEST_BUFFER: usize = 4096;

/// Lends the driver's host buffers `B`, such as pinned or mapped ones, for transfers to go through.
/// Those are slow to make and scarce, so it keeps them, and frees one by dropping it. Cheap to clone.
///
/// Drop a [`Staging`] when its transfer has ended, for instance by giving it to
/// [`Completion::keep_alive`](crate::Completion::keep_alive).
///
/// ```
/// use pjrt_plugin_sdk::parts::StagingPool;
/// use pjrt_plugin_sdk::{ElementType, HostArray, TensorType};
///
/// let pool = StagingPool::new(64 << 20, |size| Ok(vec![0_u8; size])); // The driver's pinned memory.
/// let array = HostArray::new(TensorType::new(ElementType::U8, [3]), vec![1, 2, 3])?;
/// assert_eq!(pool.stage(array)?.bytes(), [1, 2, 3]);
/// # Ok::<(), pjrt_plugin_sdk::Error>(())
/// ```
pub struct StagingPool<B>(Arc<Shared<B>>);

/// A buffer on loan from a [`StagingPool`]. It dereferences to the buffer, which may be larger
/// than was asked for.
pub struct Staging<B> {
    /// Only `drop` takes it.
    buffer: Option<B>,
    size: usize,
    capacity: usize,
    pool: Arc<Shared<B>>,
}

struct Shared<B> {
    limit: usize,
    state: Mutex<State<B>>,
    returned: Condvar,
    allocate: Box<dyn Fn(usize) -> Result<B> + Send + Sync>,
}

struct State<B> {
    /// With their capacities, the one that has been idle longest first.
    idle: Vec<(usize, B)>,
    idle_bytes: usize,
    lent_bytes: usize,
}

impl<B> StagingPool<B> {
    /// A pool that keeps at most `limit` bytes. `allocate` gives a buffer of so many bytes, or
    /// RESOURCE_EXHAUSTED. It is called on any thread, and must not use the pool.
    pub fn new(
        limit: usize,
        allocate: impl Fn(usize) -> Result<B> + Send + Sync + 'static,
    ) -> Self {
        let state = Mutex::new(State { idle: Vec::new(), idle_bytes: 0, lent_bytes: 0 });
        Self(Arc::new(Shared {
            limit,
            state,
            returned: Condvar::new(),
            allocate: Box::new(allocate),
        }))
    }

    /// A buffer of at least `size` bytes, whose contents are whatever was there.
    ///
    /// It blocks while the buffers on loan leave no room, so hold none while you ask for another.
    /// One that is larger than the limit is lent alone, and not kept.
    pub fn take(&self, size: usize) -> Result<Staging<B>> {
        let (pool, mut state) = (&self.0, self.0.state.lock());
        let class = size.max(SMALLEST_BUFFER).checked_next_power_of_two();
        let capacity = class.filter(|&class| class <= pool.limit).unwrap_or(size.max(1));
        let room = pool.limit.saturating_sub(capacity);
        pool.returned.wait_while(&mut state, |state| state.lent_bytes > room);

        let buffer = match state.idle.iter().rposition(|&(idle, _)| idle == capacity) {
            Some(position) => state.remove_idle(position),
            None => {
                while state.lent_bytes + state.idle_bytes > room {
                    state.remove_idle(0);
                }
                (pool.allocate)(capacity).or_else(|error| match error.code() {
                    Code::ResourceExhausted if !state.idle.is_empty() => {
                        (state.idle, state.idle_bytes) = (Vec::new(), 0);
                        (pool.allocate)(capacity)
                    }
                    _ => Err(error),
                })?
            }
        };
        state.lent_bytes += capacity;
        Ok(Staging { buffer: Some(buffer), size, capacity, pool: pool.clone() })
    }

    /// A buffer with the elements of `array` in row-major order. The host has its memory back.
    pub fn stage(&self, array: HostArray) -> Result<Staging<B>>
    where
        B: AsMut<[u8]>,
    {
        let size = array.tensor_type().byte_size();
        let mut staging = self.take(size)?;
        let room = staging.as_mut().get_mut(..size);
        array.copy_to(
            room.ok_or_else(|| Error::internal("a staging buffer is smaller than asked for"))?,
        );
        Ok(staging)
    }
}

impl<B> State<B> {
    fn remove_idle(&mut self, position: usize) -> B {
        let (capacity, buffer) = self.idle.remove(position);
        self.idle_bytes -= capacity;
        buffer
    }
}

impl<B: AsRef<[u8]>> Staging<B> {
    /// As many bytes as were asked for.
    pub fn bytes(&self) -> &[u8] {
        &B::as_ref(self)[..self.size]
    }
}

impl<B> Deref for Staging<B> {
    type Target = B;

    fn deref(&self) -> &B {
        self.buffer.as_ref().expect("only `drop` takes it")
    }
}

impl<B> DerefMut for Staging<B> {
    fn deref_mut(&mut self) -> &mut B {
        self.buffer.as_mut().expect("only `drop` takes it")
    }
}

impl<B> Drop for Staging<B> {
    fn drop(&mut self) {
        let kept = self.buffer.take().filter(|_| self.capacity <= self.pool.limit);
        let mut state = self.pool.state.lock();
        state.lent_bytes -= self.capacity;
        if let Some(buffer) = kept {
            state.idle.push((self.capacity, buffer));
            state.idle_bytes += self.capacity;
        }
        self.pool.returned.notify_all();
    }
}

impl<B> Clone for StagingPool<B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<B> fmt::Debug for StagingPool<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "StagingPool(up to {} bytes)", self.0.limit)
    }
}

impl<B> fmt::Debug for Staging<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Staging({} bytes)", self.size)
    }
}
