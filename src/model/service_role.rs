//! The Services whose selectors the controller sets.

use super::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServiceRole {
    Stable,
    Canary,
    Ping,
    Pong,
    Active,
    Preview,
}

impl ServiceRole {
    pub const ALL: [ServiceRole; 6] = [
        ServiceRole::Stable,
        ServiceRole::Canary,
        ServiceRole::Ping,
        ServiceRole::Pong,
        ServiceRole::Active,
        ServiceRole::Preview,
    ];

    /// Those that the controller ties to the stable revision: ping and pong each in turn.
    pub const EVER_STABLE: [ServiceRole; 3] =
        [ServiceRole::Stable, ServiceRole::Ping, ServiceRole::Pong];

    /// The field of the strategy that names the Service.
    pub fn field(self) -> &'static str {
        match self {
            ServiceRole::Stable => "stableService",
            ServiceRole::Canary => "canaryService",
            ServiceRole::Ping => "pingPong.pingService",
            ServiceRole::Pong => "pingPong.pongService",
            ServiceRole::Active => "activeService",
            ServiceRole::Preview => "previewService",
        }
    }
}

impl From<Side> for ServiceRole {
    fn from(side: Side) -> ServiceRole {
        match side {
            Side::Ping => ServiceRole::Ping,
            Side::Pong => ServiceRole::Pong,
        }
    }
}
