//! An S3 bucket. `object_store` signs the requests and finds a role's credentials, but it can neither
//! list versions nor lock an object, so the four requests are made here.

use std::{env, fmt, sync::Arc, time::Duration};

use axum::{
    body::{self, Body, Bytes},
    http::{Method, Request, Response, StatusCode},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use object_store::{
    StaticCredentialProvider,
    aws::{AmazonS3Builder, AwsAuthorizer, AwsCredential, AwsCredentialProvider},
    client::HttpRequestBody,
};
use peaklog_prover::Algorithm;
use reqwest::Url;
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    LockMode,
    objects::{Listing, MAX_OBJECT},
};
use crate::{Error, ErrorKind, Result, sys::http};

/// Set to `true`, it lets credentials come from the machine's or the container's role.
const USE_ROLE: &str = "PEAKLOG_AWS_ROLE";
const TIMEOUT: Duration = Duration::from_secs(300);
/// The pauses before a request is sent again.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];

pub(super) struct Bucket {
    name: String,
    /// Empty, or ending in a slash.
    prefix: String,
    /// With no slash at its end.
    url: String,
    region: String,
    credentials: AwsCredentialProvider,
    http: reqwest::Client,
    /// How, and for how many days, to lock each object.
    pub lock: Option<(LockMode, u16)>,
}

/// A page of a listing. As an enum it checks the name of the XML's root. Otherwise any other XML would be
/// read as an empty list, and the objects would look removed.
#[derive(Deserialize)]
enum Page {
    ListVersionsResult(Versions),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Versions {
    is_truncated: bool,
    next_key_marker: String,
    next_version_id_marker: String,
    version: Vec<Version>,
    delete_marker: Vec<Version>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Version {
    key: String,
    version_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Refusal {
    code: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct LockConfiguration {
    rule: Option<serde::de::IgnoredAny>,
}

fn usage(message: impl Into<String>) -> Error {
    ErrorKind::Usage.error("bad_archive", message)
}

/// The first of these variables that is set. Its value goes into a header, and never into an error.
fn variable(names: &[&str]) -> Result<Option<String>> {
    let value =
        |name| Some((name, env::var(name).ok()?.trim().to_owned())).filter(|(_, value)| !value.is_empty());
    match names.iter().find_map(value) {
        Some((name, value)) if !value.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Err(usage(format!("{name} holds a space or a character that is not ASCII")))
        }
        found => Ok(found.map(|(_, value)| value)),
    }
}

fn credentials(bucket: &str) -> Result<AwsCredentialProvider> {
    let keys = variable(&["AWS_ACCESS_KEY_ID"])?.zip(variable(&["AWS_SECRET_ACCESS_KEY"])?);
    if let Some((key_id, secret_key)) = keys {
        let token = variable(&["AWS_SESSION_TOKEN"])?;
        return Ok(Arc::new(StaticCredentialProvider::new(AwsCredential { key_id, secret_key, token })));
    }
    if variable(&[USE_ROLE])?.as_deref() != Some("true") {
        let error = ErrorKind::Usage.error("no_credentials", "there are no credentials for the bucket");
        return Err(error.hint(format!(
            "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or {USE_ROLE}=true to use this machine's role"
        )));
    }
    let store = AmazonS3Builder::from_env().with_bucket_name(bucket).build();
    Ok(store.map_err(|_| usage("the AWS_ variables do not describe a role"))?.credentials().clone())
}

fn parse<T: DeserializeOwned>(xml: &[u8]) -> Option<T> {
    quick_xml::de::from_reader(xml).ok()
}

impl Bucket {
    /// `path` is `BUCKET` or `BUCKET/PREFIX`.
    pub fn new(path: &str) -> Result<Self> {
        let is_plain = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let path = format!("{}/", path.trim_end_matches('/'));
        let (name, prefix) = path.split_once('/').unwrap_or_default();
        let region = variable(&["AWS_REGION", "AWS_DEFAULT_REGION"])?.unwrap_or("us-east-1".into());
        if !path.split_terminator('/').chain([&*region]).all(is_plain) {
            return Err(usage(
                "a bucket, its region and each part of its prefix are made of A-Z a-z 0-9 . _ -",
            ));
        }
        let url = match variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"])? {
            Some(endpoint) => {
                let endpoint =
                    http::parse_url(&endpoint).filter(|url| url.query().or(url.fragment()).is_none());
                let endpoint = endpoint
                    .ok_or_else(|| usage("AWS_ENDPOINT_URL is a URL, such as https://s3.example.com"))?;
                format!("{}/{name}", endpoint.as_str().trim_end_matches('/'))
            }
            // Amazon's certificate covers one label only.
            None if name.contains('.') => format!("https://s3.{region}.amazonaws.com/{name}"),
            None => format!("https://{name}.s3.{region}.amazonaws.com"),
        };
        let address = http::parse_url(&url).ok_or_else(|| usage("the bucket's URL is malformed"))?;
        let http = http::client(&address).timeout(TIMEOUT);
        let http = http.build().map_err(|error| usage(http::cause(error)))?;
        Ok(Self {
            name: name.into(),
            prefix: prefix.into(),
            url,
            region,
            credentials: credentials(name)?,
            http,
            lock: None,
        })
    }

    /// Every version and delete marker in a folder.
    pub async fn list(&self, folder: &str) -> Result<Listing> {
        let prefix = format!("{}{folder}/", self.prefix);
        let mut listing = Listing::new();
        let mut page = Versions::default();
        loop {
            let markers = [
                ("key-marker", &*page.next_key_marker),
                ("version-id-marker", &*page.next_version_id_marker),
            ];
            let mut query = vec![("versions", ""), ("prefix", &*prefix)];
            query.extend(markers.into_iter().filter(|(_, marker)| !marker.is_empty()));
            let next = parse(&self.read("", &query).await?).map(|Page::ListVersionsResult(next)| next);
            let moves_on = |next: &Versions| {
                !next.is_truncated
                    || (&next.next_key_marker, &next.next_version_id_marker)
                        != (&page.next_key_marker, &page.next_version_id_marker)
            };
            page = next
                .filter(moves_on)
                .ok_or_else(|| self.unavailable("its list of versions cannot be read"))?;
            let name = |key: &str| key.strip_prefix(&self.prefix).unwrap_or(key).to_owned();
            for Version { key, version_id } in page.version.drain(..) {
                listing.entry(name(&key)).or_default().versions.push(version_id);
            }
            for Version { key, .. } in page.delete_marker.drain(..) {
                listing.entry(name(&key)).or_default().has_delete_marker = true;
            }
            if !page.is_truncated {
                listing.retain(|_, history| !history.versions.is_empty());
                return Ok(listing);
            }
        }
    }

    pub async fn get(&self, name: &str, version: Option<&String>) -> Result<Vec<u8>> {
        let query = Vec::from_iter(version.map(|version| ("versionId", version.as_str())));
        self.read(&format!("{}{name}", self.prefix), &query).await.map(Vec::from)
    }

    /// Returns false if the name is taken.
    pub async fn create(&self, name: &str, bytes: Vec<u8>) -> Result<bool> {
        // Object Lock takes no put without a checksum.
        let checksum = BASE64_STANDARD.encode(Algorithm::Sha256.hash(&[&bytes]).0);
        let mut headers = vec![("if-none-match", "*".into()), ("x-amz-checksum-sha256", checksum)];
        if let Some((mode, days)) = self.lock {
            let until = Timestamp::now() + SignedDuration::from_hours(24 * i64::from(days));
            let mode = if mode == LockMode::Compliance { "COMPLIANCE" } else { "GOVERNANCE" };
            headers.push(("x-amz-object-lock-mode", mode.into()));
            headers.push(("x-amz-object-lock-retain-until-date", format!("{until:.0}")));
        }
        match self.send(Method::PUT, &format!("{}{name}", self.prefix), &[], &headers, bytes.into()).await? {
            (StatusCode::OK, _) => Ok(true),
            (StatusCode::PRECONDITION_FAILED, _) => Ok(false),
            (status, reply) => Err(self.refused(status, &reply)),
        }
    }

    /// Whether new objects will not be locked. It is false if the bucket does not say.
    pub async fn is_unlocked(&self) -> bool {
        if self.lock.is_some() {
            return false;
        }
        match self.send(Method::GET, "", &[("object-lock", "")], &[], Bytes::new()).await {
            Ok((StatusCode::OK, reply)) => {
                parse(&reply).is_some_and(|lock: LockConfiguration| lock.rule.is_none())
            }
            Ok((_, reply)) => {
                parse(&reply).is_some_and(|Refusal { code }| code == "ObjectLockConfigurationNotFoundError")
            }
            Err(_) => false,
        }
    }

    async fn read(&self, key: &str, query: &[(&str, &str)]) -> Result<Bytes> {
        match self.send(Method::GET, key, query, &[], Bytes::new()).await? {
            (StatusCode::OK, reply) => Ok(reply),
            (status, reply) => Err(self.refused(status, &reply)),
        }
    }

    /// Sends a request, and again if it fails for now. That is safe because a put never overwrites.
    async fn send(
        &self,
        method: Method,
        key: &str,
        query: &[(&str, &str)],
        headers: &[(&str, String)],
        body: Bytes,
    ) -> Result<(StatusCode, Bytes)> {
        let mut url =
            Url::parse(&format!("{}/{key}", self.url)).map_err(|_| usage("the bucket's URL is malformed"))?;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let mut pauses = RETRY_PAUSES.into_iter();
        loop {
            let outcome = self.send_once(&method, &url, headers, body.clone()).await;
            let is_settled =
                outcome.as_ref().is_ok_and(|(status, _)| !matches!(status.as_u16(), 409 | 429 | 500..));
            match pauses.next().filter(|_| !is_settled) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return outcome,
            }
        }
    }

    async fn send_once(
        &self,
        method: &Method,
        url: &Url,
        headers: &[(&str, String)],
        body: Bytes,
    ) -> Result<(StatusCode, Bytes)> {
        let credential = self.credentials.get_credential().await;
        let credential =
            credential.map_err(|_| self.unavailable("this machine's role gave no credentials"))?;
        let unsigned = || usage("the request to the bucket cannot be signed");
        let request = Request::builder().method(method).uri(url.as_str());
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let mut request = request.body(HttpRequestBody::from(body.clone())).map_err(|_| unsigned())?;
        AwsAuthorizer::new(&credential, "s3", &self.region)
            .try_authorize(&mut request, None)
            .map_err(|_| unsigned())?;

        let request = self.http.request(method.clone(), url.clone()).headers(request.into_parts().0.headers);
        let response =
            request.body(body).send().await.map_err(|error| self.unavailable(http::cause(error)))?;
        let (head, reply) = Response::from(response).into_parts();
        let reply = body::to_bytes(Body::new(reply), MAX_OBJECT).await;
        Ok((head.status, reply.map_err(|_| self.unavailable("its reply was cut short, or too long"))?))
    }

    fn unavailable(&self, why: impl fmt::Display) -> Error {
        ErrorKind::Unavailable.error("bucket_unreachable", format!("cannot use {self}: {why}"))
    }

    /// Only the code is shown: the rest of a refusal may repeat the request's credentials.
    fn refused(&self, status: StatusCode, reply: &[u8]) -> Error {
        let code =
            parse(reply).map(|Refusal { code }| code).filter(|code| code.chars().all(char::is_alphanumeric));
        let why = format!("HTTP {} {}", status.as_u16(), code.as_deref().unwrap_or_default());
        if code.as_deref() == Some("InvalidObjectState") {
            let error = self.unavailable(format_args!("an object is in cold storage ({why})"));
            return error
                .hint("restore the archive's objects from Glacier or the archive tier, then try again");
        }
        if matches!(status.as_u16(), 409 | 429 | 500..) {
            return self.unavailable(why.trim_end());
        }
        let error = ErrorKind::Usage.error("bucket_refused", format!("{self} refused: {}", why.trim_end()));
        error.hint("check the bucket's name, region and permissions, and that it has Object Lock if lock_days is set")
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("s3://{}/{}", self.name, self.prefix).trim_end_matches('/'))
    }
}
