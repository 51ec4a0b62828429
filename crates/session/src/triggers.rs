//! Serves `att-launch trigger`: turns the files of a mailbox into requests, and answers them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use att_capture::layout::triggers::{Mailbox, Reply};
use att_model::{Code, Result, lock};

use crate::host;
use crate::ledger::RequestId;
use crate::recorder::Recorder;

const POLL_PERIOD: Duration = Duration::from_millis(50);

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
}

impl Recorder {
    /// Starts serving triggers, if the options ask for that.
    pub fn listen(&'static self) {
        let Some(triggers) =
            self.triggers.as_ref().filter(|triggers| !triggers.listening.swap(true, Relaxed))
        else {
            return;
        };
        let serve = || {
            while !self.has_ended() {
                self.serve(triggers);
                std::thread::sleep(POLL_PERIOD);
            }
        };
        if let Err(problem) = host::spawn("att-triggers", serve) {
            self.store.problem(problem);
        }
    }

    /// Gives the last answers.
    pub fn stop_listening(&self) {
        if let Some(triggers) = &self.triggers {
            self.serve(triggers);
            triggers.mailbox.close();
        }
    }

    fn serve(&self, Triggers { mailbox, served, .. }: &Triggers) {
        let (mut served, posted) = (lock(served), mailbox.ids());
        let over = |id: &String, entry: &mut Served| {
            !posted.contains(id) || entry.expires.is_some_and(|end| end < Instant::now())
        };
        for (id, entry) in served.extract_if(over) {
            let _ = entry.request.map(|request| self.ledger.close(request));
            mailbox.withdraw(&id);
        }
        for id in posted {
            if !served.contains_key(&id) {
                served.extend(self.accept(mailbox, &id).map(|entry| (id, entry)));
            }
        }
        for (id, entry) in served.iter_mut() {
            let reply =
                Some(self.reply(&entry.request)).filter(|reply| entry.answered.as_ref() != Some(reply));
            if let Some(reply) = reply {
                // The asker decodes at once, and reads the journal for that.
                self.backlog.flush(&self.store);
                entry.answered = mailbox.answer(id, &reply).is_ok().then_some(reply);
            }
        }
    }

    fn accept(&self, mailbox: &Mailbox, id: &str) -> Option<Served> {
        let asked = mailbox.request(id)?;
        tracing::info!(?asked, "triggered");
        let request = crate::trace_next(asked.kernel_regex.as_deref(), asked.count, asked.label.as_deref());
        let expires = Instant::now().checked_add(Duration::from_secs(asked.lifetime_seconds));
        Some(Served { request, expires, answered: None })
    }

    fn reply(&self, request: &Result<RequestId>) -> Reply {
        let request = match request {
            Ok(request) => Some(*request),
            Err(refusal) => return Reply { done: true, error: Some(refusal.clone()), ..Reply::default() },
        };
        let done = self.ledger.wait(request, Duration::ZERO);
        self.ledger.with_finished(|traces| {
            let (whole, broken): (Vec<_>, Vec<_>) =
                traces.iter().filter(|trace| trace.request == request).partition(|trace| trace.complete);
            let error = broken.first().map(|trace| {
                let message =
                    format!("the trace of dispatch {} did not reach the disk whole", trace.dispatch_id);
                Code::TraceNotDelivered.error(message).hint("the journal's `problem` lines say why")
            });
            Reply { dispatch_ids: whole.iter().map(|trace| trace.dispatch_id).collect(), done, error }
        })
    }
}
