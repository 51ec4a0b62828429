//! Serves `att-launch trigger`: turns the files of a mailbox into requests, and answers them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use att_capture::layout::triggers::{Mailbox, Reply, Request};
use att_model::{Code, Result, lock};

use crate::ledger::{Ledger, RequestId};
use crate::requests;

/// How often the mailbox is looked into.
pub(crate) const POLL_PERIOD: Duration = Duration::from_millis(50);

pub(crate) struct Triggers {
    mailbox: Mailbox,
    listening: AtomicBool,
    served: Mutex<HashMap<String, Served>>,
}

struct Served {
    request: Result<RequestId>,
    expires: Option<Instant>,
    answered: Option<Reply>,
}

impl Triggers {
    pub fn create(process_folder: &Path) -> Result<Self> {
        Ok(Self {
            mailbox: Mailbox::create(process_folder)?,
            listening: false.into(),
            served: Mutex::default(),
        })
    }

    /// True for the first caller alone, who must then serve them.
    pub fn claim(&self) -> bool {
        !self.listening.swap(true, Relaxed)
    }

    /// Takes no more triggers.
    pub fn close(&self) {
        self.mailbox.close();
    }

    /// One round. `accept` makes the request for a new trigger, and `flush` brings the journal up to date.
    pub fn serve(&self, accept: impl Fn(&Request) -> Result<RequestId>, flush: impl Fn()) {
        let mailbox = &self.mailbox;
        let (mut served, posted) = (lock(&self.served), mailbox.ids());
        let over = |id: &String, entry: &mut Served| {
            !posted.contains(id) || entry.expires.is_some_and(|end| end < Instant::now())
        };
        for (id, entry) in served.extract_if(over) {
            let _ = entry.request.map(|request| Ledger::own().close(request));
            mailbox.withdraw(&id);
        }
        for id in posted {
            if !served.contains_key(&id)
                && let Some(asked) = mailbox.request(&id)
            {
                tracing::info!(?asked, "triggered");
                let request = requests::check_count(asked.count).and_then(|()| accept(&asked));
                let expires = Instant::now().checked_add(Duration::from_secs(asked.lifetime_seconds));
                served.insert(id, Served { request, expires, answered: None });
            }
        }
        for (id, entry) in served.iter_mut() {
            let reply = Some(reply_to(&entry.request)).filter(|reply| entry.answered.as_ref() != Some(reply));
            if let Some(reply) = reply {
                // The asker decodes at once, and reads the journal for that.
                flush();
                entry.answered = mailbox.answer(id, &reply).is_ok().then_some(reply);
            }
        }
    }
}

fn reply_to(request: &Result<RequestId>) -> Reply {
    let request = match request {
        Ok(request) => Some(*request),
        Err(refusal) => return Reply { done: true, error: Some(refusal.clone()), ..Reply::default() },
    };
    let done = Ledger::own().wait(request, Duration::ZERO);
    Ledger::own().with_finished(|traces| {
        let (whole, broken): (Vec<_>, Vec<_>) =
            traces.iter().filter(|trace| trace.request == request).partition(|trace| trace.complete);
        let error = broken.first().map(|trace| {
            let message = format!("the trace of dispatch {} did not reach the disk whole", trace.dispatch_id);
            Code::TraceNotDelivered.error(message).hint("the journal's `problem` lines say why")
        });
        Reply { dispatch_ids: whole.iter().map(|trace| trace.dispatch_id).collect(), done, error }
    })
}
