//! A *link* is one open connection to the server. All of this runs on the pool's thread.

use std::{collections::HashMap, error::Error as StdError, pin::pin, sync::Arc, time::Duration};

use bytes::BytesMut;
use futures_util::{
    FutureExt, TryStreamExt,
    future::{MaybeDone, maybe_done, try_join_all},
};
use tokio_postgres::{
    RowStream,
    types::{FromSql, IsNull, ToSql, Type, to_sql_checked},
};

use super::{error, url::Address};
use crate::{
    Result,
    store::postgres::value::{Rows, Statement, Value},
};

type BoxedError = Box<dyn StdError + Send + Sync>;

/// A connection forgets its prepared statements when it has this many.
const MAX_PREPARED: usize = 512;

/// The queries were written for SQLite's planner, which follows indexes in nested loops. These settings have
/// PostgreSQL do the same, so that no plan depends on statistics from when the log was small.
const SETTINGS: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;
    SET enable_mergejoin = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
    SET lock_timeout = '5s'; SET idle_in_transaction_session_timeout = '10min'; SET client_min_messages = error";

pub(super) struct Link {
    client: Arc<tokio_postgres::Client>,
    task: tokio::task::AbortHandle,
    /// The schema in which it looks for tables.
    pub schema: String,
    /// By their SQL and the types of their parameters.
    prepared: HashMap<(String, Vec<Type>), tokio_postgres::Statement>,
}

impl Drop for Link {
    /// Closing the socket ends any transaction, also when the server has stopped answering.
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Link {
    pub async fn connect(address: Address) -> Result<Self> {
        let (client, connection) = address.config.connect(address.tls).await.map_err(error::of_connecting)?;
        let task = tokio::spawn(connection).abort_handle();
        let client = Self { client: client.into(), task, schema: String::new(), prepared: HashMap::new() };
        client.run_script(SETTINGS).await?;
        Ok(client)
    }

    pub fn is_closed(&self) -> bool {
        self.client.is_closed()
    }

    pub async fn run_script(&self, script: &str) -> Result<()> {
        self.client.batch_execute(script).await.map_err(error::of_statement)
    }

    /// Tells the server each second, for a minute, that this process is still running.
    pub fn heartbeat(&self) -> impl Future<Output = ()> + use<> {
        let client = self.client.clone();
        async move {
            for _ in 0..60 {
                tokio::time::sleep(Duration::from_secs(1)).await;
                let _ = client.batch_execute("").await;
            }
        }
    }

    /// Sends a rollback, and does not wait for the answer.
    pub fn roll_back(&self) {
        let _ = self.client.batch_execute("ROLLBACK").now_or_never();
    }

    /// Sends all statements without waiting for any, and then reads their results.
    pub async fn run(&mut self, statements: Vec<Statement>) -> Result<Vec<Rows>> {
        let prepared = self.prepare(&statements).await.map_err(error::of_statement)?;
        let mut sent = Vec::new();
        for (statement, prepared) in statements.iter().zip(&prepared) {
            let mut result = Box::pin(maybe_done(self.run_one(statement, prepared.as_ref())));
            // The first poll sends the statement. If it could not be sent, no commit may follow it.
            let _ = result.as_mut().now_or_never();
            let has_failed = matches!(*result, MaybeDone::Done(Err(_)));
            sent.push(result);
            if has_failed {
                break;
            }
        }
        let mut results = Vec::new();
        for mut result in sent {
            result.as_mut().await;
            results.extend(result.as_mut().take_output().transpose().map_err(error::of_statement)?);
        }
        Ok(results)
    }

    /// Prepares the statements that this connection has not had yet, in one round trip.
    async fn prepare(
        &mut self,
        statements: &[Statement],
    ) -> Result<Vec<Option<tokio_postgres::Statement>>, tokio_postgres::Error> {
        if self.prepared.len() >= MAX_PREPARED {
            self.prepared.clear();
        }
        let key =
            |statement: &Statement| (statement.sql.clone(), statement.values.iter().map(type_of).collect());
        let keys: Vec<Option<(String, Vec<Type>)>> = statements
            .iter()
            .map(|statement| (!statement.has_varying_columns).then(|| key(statement)))
            .collect();
        let mut new = Vec::new();
        for key in keys.iter().flatten() {
            if !self.prepared.contains_key(key) && !new.contains(key) {
                new.push(key.clone());
            }
        }
        let prepared =
            try_join_all(new.iter().map(|(sql, types)| self.client.prepare_typed(sql, types))).await?;
        self.prepared.extend(new.into_iter().zip(prepared));
        Ok(keys.iter().map(|key| self.prepared.get(key.as_ref()?).cloned()).collect())
    }

    async fn run_one(
        &self,
        statement: &Statement,
        prepared: Option<&tokio_postgres::Statement>,
    ) -> Result<Rows, tokio_postgres::Error> {
        let stream = match prepared {
            Some(prepared) => self.client.query_raw(prepared, &statement.values).await?,
            None => self.client.query_typed_raw(&statement.sql, Vec::<(&Value, Type)>::new()).await?,
        };
        read_rows(stream).await
    }
}

async fn read_rows(stream: RowStream) -> Result<Rows, tokio_postgres::Error> {
    let mut stream = pin!(stream);
    let mut rows = Rows::default();
    while let Some(row) = stream.try_next().await? {
        if rows.names.is_empty() {
            rows.names = row.columns().iter().map(|column| column.name().into()).collect();
        }
        rows.rows.push((0..row.len()).map(|column| row.try_get(column)).collect::<Result<_, _>>()?);
    }
    rows.changed = stream.rows_affected().unwrap_or(0) as usize;
    Ok(rows)
}

fn type_of(value: &Value) -> Type {
    match value {
        Value::Null | Value::Integer(_) => Type::INT8,
        Value::Bytes(_) => Type::BYTEA,
        Value::Array(items) if items.iter().any(|item| matches!(item, Value::Bytes(_))) => Type::BYTEA_ARRAY,
        Value::Array(_) => Type::INT8_ARRAY,
    }
}

impl ToSql for Value {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, BoxedError> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql_checked(kind, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(kind, out),
            Self::Array(items) => items.to_sql(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Value {
    fn from_sql(kind: &Type, raw: &[u8]) -> Result<Self, BoxedError> {
        Ok(match *kind {
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            Type::INT4 => Self::Integer(i32::from_sql(kind, raw)?.into()),
            Type::BOOL => Self::Integer(bool::from_sql(kind, raw)?.into()),
            _ => Self::Bytes(raw.into()),
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, BoxedError> {
        Ok(Self::Null)
    }

    fn accepts(kind: &Type) -> bool {
        [Type::INT8, Type::INT4, Type::BOOL, Type::BYTEA, Type::TEXT].contains(kind)
    }
}
