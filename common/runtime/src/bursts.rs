//! Reads a broadcast at the reader's own pace.

use std::time::Duration;

use futures::Stream;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

/// Each item is all that has come since the one before, or `None` if some of that was lost. An item comes as soon
/// as there is anything, but at least `pause` after the last, and in that time the sender has nobody to wake.
pub fn bursts<T: Clone>(receiver: Receiver<T>, pause: Duration) -> impl Stream<Item = Option<Vec<T>>> {
    futures::stream::unfold((receiver, Duration::ZERO), move |(mut receiver, wait)| async move {
        if !wait.is_zero() {
            tokio::time::sleep(wait).await;
        }
        let burst = match receiver.recv().await {
            Ok(first) => {
                let rest = (0..receiver.len()).map(|_| receiver.try_recv().ok());
                std::iter::once(Some(first)).chain(rest).collect()
            }
            Err(RecvError::Lagged(_)) => None,
            Err(RecvError::Closed) => return None,
        };
        if burst.is_none() {
            receiver = receiver.resubscribe();
        }
        Some((burst, (receiver, pause)))
    })
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, StreamExt};

    use super::*;

    #[test]
    fn a_reader_who_falls_behind_is_told_so_and_carries_on() {
        let (sender, receiver) = tokio::sync::broadcast::channel(4);
        let mut bursts = Box::pin(bursts(receiver, Duration::ZERO));
        let mut after = |sent: std::ops::Range<u32>| {
            sent.for_each(|item| _ = sender.send(item));
            bursts.next().now_or_never().flatten()
        };
        assert_eq!(after(0..3), Some(Some(vec![0, 1, 2])));
        assert_eq!(after(0..0), None);
        assert_eq!(after(0..100), Some(None));
        assert_eq!(after(7..8), Some(Some(vec![7])));
    }
}
