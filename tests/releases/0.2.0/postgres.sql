--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: hub; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA hub;


--
-- Name: hub_df0f6182cac60809; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA hub_df0f6182cac60809;


--
-- Name: peaklog; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA peaklog;


--
-- Name: instr(bytea, bytea); Type: FUNCTION; Schema: hub; Owner: -
--

CREATE FUNCTION hub.instr(bytea, bytea) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT
    AS $_$SELECT position($2 IN $1)$_$;


--
-- Name: lease_key(bytea); Type: FUNCTION; Schema: hub; Owner: -
--

CREATE FUNCTION hub.lease_key(bytea) RETURNS bytea
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $_$
BEGIN
    RETURN sha256(convert_to(nullif((convert_from($1, 'UTF8')::jsonb #> '{body,lease}')::text, 'null'), 'UTF8'));
EXCEPTION WHEN data_exception OR feature_not_supported THEN
    RETURN NULL;
END
$_$;


--
-- Name: instr(bytea, bytea); Type: FUNCTION; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE FUNCTION hub_df0f6182cac60809.instr(bytea, bytea) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT
    AS $_$SELECT position($2 IN $1)$_$;


--
-- Name: lease_key(bytea); Type: FUNCTION; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE FUNCTION hub_df0f6182cac60809.lease_key(bytea) RETURNS bytea
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $_$
BEGIN
    RETURN sha256(convert_to(nullif((convert_from($1, 'UTF8')::jsonb #> '{body,lease}')::text, 'null'), 'UTF8'));
EXCEPTION WHEN data_exception OR feature_not_supported THEN
    RETURN NULL;
END
$_$;


--
-- Name: instr(bytea, bytea); Type: FUNCTION; Schema: peaklog; Owner: -
--

CREATE FUNCTION peaklog.instr(bytea, bytea) RETURNS integer
    LANGUAGE sql IMMUTABLE STRICT
    AS $_$SELECT position($2 IN $1)$_$;


--
-- Name: lease_key(bytea); Type: FUNCTION; Schema: peaklog; Owner: -
--

CREATE FUNCTION peaklog.lease_key(bytea) RETURNS bytea
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $_$
BEGIN
    RETURN sha256(convert_to(nullif((convert_from($1, 'UTF8')::jsonb #> '{body,lease}')::text, 'null'), 'UTF8'));
EXCEPTION WHEN data_exception OR feature_not_supported THEN
    RETURN NULL;
END
$_$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: anchors; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.anchors (
    log_id bytea NOT NULL,
    size bigint NOT NULL,
    root bytea NOT NULL,
    "time" bigint NOT NULL,
    stage bigint NOT NULL,
    block_number bigint NOT NULL,
    block_hash bytea NOT NULL,
    noticed_at bigint NOT NULL,
    evidence bytea
);


--
-- Name: appended; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.appended (
    "position" bigint NOT NULL,
    second bigint NOT NULL
);


--
-- Name: archive_trouble; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.archive_trouble (
    id bigint NOT NULL,
    since bytea NOT NULL,
    message bytea NOT NULL,
    CONSTRAINT archive_trouble_id_check CHECK ((id = 0))
);


--
-- Name: backup_drafts; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.backup_drafts (
    draft bytea NOT NULL,
    path bytea NOT NULL,
    started bigint NOT NULL
);


--
-- Name: backups; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.backups (
    path bytea NOT NULL,
    made bigint NOT NULL,
    entries bigint NOT NULL,
    event bigint NOT NULL
);


--
-- Name: capsules; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.capsules (
    run bigint NOT NULL,
    count bigint NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: entries; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.entries (
    "position" bigint NOT NULL,
    kind bigint NOT NULL,
    commitment bytea NOT NULL,
    digest bytea,
    salt bytea,
    envelope bytea,
    nonce bytea
);


--
-- Name: event_times; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.event_times (
    last_event bigint NOT NULL,
    earliest bytea NOT NULL,
    latest bytea NOT NULL,
    copy bytea NOT NULL
);


--
-- Name: events; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.events (
    id bigint NOT NULL,
    run bigint NOT NULL,
    seq bigint NOT NULL,
    leaf bytea NOT NULL,
    event bytea NOT NULL
);


--
-- Name: flights; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.flights (
    chain_id bigint NOT NULL,
    is_errand bigint NOT NULL,
    sender bytea NOT NULL,
    nonce bigint NOT NULL,
    ended_at bigint,
    cost bigint NOT NULL,
    paid bigint NOT NULL,
    checksum bytea NOT NULL,
    flight bytea NOT NULL
);


--
-- Name: forks; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.forks (
    log_id bytea NOT NULL,
    chain bytea NOT NULL,
    chain_id bigint NOT NULL,
    generation bigint NOT NULL,
    chain_size bigint NOT NULL,
    refuses bigint NOT NULL
);


--
-- Name: heads; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.heads (
    "position" bigint NOT NULL,
    origin bytea NOT NULL,
    generation bigint NOT NULL,
    size bigint NOT NULL,
    root bytea NOT NULL,
    consistency bytea NOT NULL
);


--
-- Name: holds; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.holds (
    id bigint NOT NULL,
    series bytea,
    party bytea,
    reason bytea,
    placed bigint NOT NULL,
    released bigint,
    event_run bigint NOT NULL,
    event_seq bigint NOT NULL
);


--
-- Name: hub; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.hub (
    id bigint NOT NULL,
    CONSTRAINT hub_id_check CHECK ((id = 0))
);


--
-- Name: locks; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.locks (
    name bytea NOT NULL,
    holder bytea NOT NULL,
    epoch bigint NOT NULL,
    renewed bigint NOT NULL,
    expires bigint NOT NULL
)
WITH (fillfactor='20');


--
-- Name: marks; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.marks (
    run bigint NOT NULL,
    role bigint NOT NULL,
    seq bigint NOT NULL,
    key bytea NOT NULL
);


--
-- Name: memberships; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.memberships (
    hub bytea NOT NULL,
    generation bigint NOT NULL,
    state bytea NOT NULL
);


--
-- Name: mirrored; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.mirrored (
    id bigint NOT NULL,
    size bigint NOT NULL,
    checkpoint bytea NOT NULL,
    CONSTRAINT mirrored_id_check CHECK ((id = 0))
);


--
-- Name: reads; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.reads (
    run bigint NOT NULL,
    fingerprint bytea NOT NULL,
    read bytea NOT NULL,
    path bytea NOT NULL,
    commit_name bytea,
    digest bytea,
    after bigint NOT NULL,
    first bigint NOT NULL,
    last bigint NOT NULL,
    listed bigint NOT NULL,
    first_moment bigint,
    last_moment bigint,
    checksum bigint,
    last_checksum bigint,
    rowid bigint NOT NULL
);


--
-- Name: reads_rowid_seq; Type: SEQUENCE; Schema: hub; Owner: -
--

ALTER TABLE hub.reads ALTER COLUMN rowid ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME hub.reads_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: registrations; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.registrations (
    log_id bytea NOT NULL,
    chain_id bigint NOT NULL,
    registry bytea NOT NULL,
    creator bytea NOT NULL,
    generation bigint NOT NULL,
    is_current bigint DEFAULT 0 NOT NULL,
    requested bigint DEFAULT 0 NOT NULL,
    requested_at bigint DEFAULT 0 NOT NULL,
    state bytea DEFAULT '\x7b7d'::bytea NOT NULL,
    rowid bigint NOT NULL
);


--
-- Name: registrations_rowid_seq; Type: SEQUENCE; Schema: hub; Owner: -
--

ALTER TABLE hub.registrations ALTER COLUMN rowid ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME hub.registrations_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: retention; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.retention (
    id bigint NOT NULL,
    period bigint,
    paused bigint NOT NULL,
    queued_to bigint NOT NULL,
    removals bigint NOT NULL,
    wiped bigint NOT NULL,
    wipe_at bigint NOT NULL,
    CONSTRAINT retention_id_check CHECK ((id = 0))
);


--
-- Name: retention_queue; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.retention_queue (
    run bigint NOT NULL,
    ended bigint,
    next_seq bigint,
    kept_in bigint NOT NULL
);


--
-- Name: retry_keys; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.retry_keys (
    series bigint NOT NULL,
    key bytea NOT NULL,
    event bigint NOT NULL
);


--
-- Name: runs; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.runs (
    id bigint NOT NULL,
    name bytea NOT NULL,
    series bytea NOT NULL,
    state bytea NOT NULL,
    count bigint NOT NULL,
    head bytea NOT NULL,
    covered bigint NOT NULL,
    manifest bytea,
    coverage bytea NOT NULL,
    unlisted bigint NOT NULL,
    opened bigint NOT NULL,
    touched bigint NOT NULL,
    waiting_since bigint,
    seal_at bigint,
    reason bytea,
    principal bytea,
    on_behalf_of bytea,
    parent_run bytea,
    continues bytea,
    checksum bigint
)
WITH (fillfactor='70');


--
-- Name: salts; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.salts (
    event bigint NOT NULL,
    salts bytea,
    checksum bigint NOT NULL
);


--
-- Name: secrets; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.secrets (
    name bytea NOT NULL,
    wrapped bytea NOT NULL
);


--
-- Name: stores; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.stores (
    name bytea NOT NULL,
    version bigint NOT NULL,
    origin bytea NOT NULL,
    state bigint NOT NULL,
    leaving bytea,
    secret bytea NOT NULL,
    commits bigint DEFAULT 0 NOT NULL,
    news bigint DEFAULT 0 NOT NULL,
    clock bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='20');


--
-- Name: tenants; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.tenants (
    name bytea NOT NULL,
    origin bytea NOT NULL,
    created bytea NOT NULL,
    disabled bytea,
    trouble bytea,
    quota bytea
);


--
-- Name: tiles; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.tiles (
    tree bigint NOT NULL,
    level bigint NOT NULL,
    number bigint NOT NULL,
    hashes bytea NOT NULL
);
ALTER TABLE ONLY hub.tiles ALTER COLUMN hashes SET STORAGE EXTERNAL;


--
-- Name: tokens; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.tokens (
    name bytea NOT NULL,
    hash bytea NOT NULL,
    scopes bigint NOT NULL,
    created bytea NOT NULL,
    revoked bytea,
    replaces bytea,
    quota bytea,
    origin bytea
);


--
-- Name: unscrubbed; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.unscrubbed (
    since bigint NOT NULL,
    place bigint NOT NULL,
    remains bytea
);


--
-- Name: via_logs; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.via_logs (
    log_id bytea NOT NULL,
    hub bytea NOT NULL,
    hub_log_id bytea NOT NULL,
    generation bigint NOT NULL,
    chain_id bigint NOT NULL,
    hub_generation bigint NOT NULL
);


--
-- Name: vias; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.vias (
    log_id bytea NOT NULL,
    size bigint NOT NULL,
    claim bytea NOT NULL,
    stage bigint NOT NULL,
    anchor_size bigint NOT NULL,
    via bytea NOT NULL,
    evidence bytea
);


--
-- Name: withdrawn_anchors; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.withdrawn_anchors (
    log_id bytea NOT NULL,
    size bigint NOT NULL,
    root bytea NOT NULL,
    "time" bigint NOT NULL
);


--
-- Name: write_probe; Type: TABLE; Schema: hub; Owner: -
--

CREATE TABLE hub.write_probe (
    id bigint NOT NULL,
    flip bigint NOT NULL,
    CONSTRAINT write_probe_id_check CHECK ((id = 0))
);


--
-- Name: anchors; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.anchors (
    log_id bytea NOT NULL,
    size bigint NOT NULL,
    root bytea NOT NULL,
    "time" bigint NOT NULL,
    stage bigint NOT NULL,
    block_number bigint NOT NULL,
    block_hash bytea NOT NULL,
    noticed_at bigint NOT NULL,
    evidence bytea
);


--
-- Name: appended; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.appended (
    "position" bigint NOT NULL,
    second bigint NOT NULL
);


--
-- Name: archive_trouble; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.archive_trouble (
    id bigint NOT NULL,
    since bytea NOT NULL,
    message bytea NOT NULL,
    CONSTRAINT archive_trouble_id_check CHECK ((id = 0))
);


--
-- Name: backup_drafts; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.backup_drafts (
    draft bytea NOT NULL,
    path bytea NOT NULL,
    started bigint NOT NULL
);


--
-- Name: backups; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.backups (
    path bytea NOT NULL,
    made bigint NOT NULL,
    entries bigint NOT NULL,
    event bigint NOT NULL
);


--
-- Name: capsules; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.capsules (
    run bigint NOT NULL,
    count bigint NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: entries; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.entries (
    "position" bigint NOT NULL,
    kind bigint NOT NULL,
    commitment bytea NOT NULL,
    digest bytea,
    salt bytea,
    envelope bytea,
    nonce bytea
);


--
-- Name: event_times; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.event_times (
    last_event bigint NOT NULL,
    earliest bytea NOT NULL,
    latest bytea NOT NULL,
    copy bytea NOT NULL
);


--
-- Name: events; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.events (
    id bigint NOT NULL,
    run bigint NOT NULL,
    seq bigint NOT NULL,
    leaf bytea NOT NULL,
    event bytea NOT NULL
);


--
-- Name: flights; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.flights (
    chain_id bigint NOT NULL,
    is_errand bigint NOT NULL,
    sender bytea NOT NULL,
    nonce bigint NOT NULL,
    ended_at bigint,
    cost bigint NOT NULL,
    paid bigint NOT NULL,
    checksum bytea NOT NULL,
    flight bytea NOT NULL
);


--
-- Name: forks; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.forks (
    log_id bytea NOT NULL,
    chain bytea NOT NULL,
    chain_id bigint NOT NULL,
    generation bigint NOT NULL,
    chain_size bigint NOT NULL,
    refuses bigint NOT NULL
);


--
-- Name: heads; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.heads (
    "position" bigint NOT NULL,
    origin bytea NOT NULL,
    generation bigint NOT NULL,
    size bigint NOT NULL,
    root bytea NOT NULL,
    consistency bytea NOT NULL
);


--
-- Name: holds; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.holds (
    id bigint NOT NULL,
    series bytea,
    party bytea,
    reason bytea,
    placed bigint NOT NULL,
    released bigint,
    event_run bigint NOT NULL,
    event_seq bigint NOT NULL
);


--
-- Name: hub; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.hub (
    id bigint NOT NULL,
    CONSTRAINT hub_id_check CHECK ((id = 0))
);


--
-- Name: locks; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.locks (
    name bytea NOT NULL,
    holder bytea NOT NULL,
    epoch bigint NOT NULL,
    renewed bigint NOT NULL,
    expires bigint NOT NULL
)
WITH (fillfactor='20');


--
-- Name: marks; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.marks (
    run bigint NOT NULL,
    role bigint NOT NULL,
    seq bigint NOT NULL,
    key bytea NOT NULL
);


--
-- Name: memberships; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.memberships (
    hub bytea NOT NULL,
    generation bigint NOT NULL,
    state bytea NOT NULL
);


--
-- Name: mirrored; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.mirrored (
    id bigint NOT NULL,
    size bigint NOT NULL,
    checkpoint bytea NOT NULL,
    CONSTRAINT mirrored_id_check CHECK ((id = 0))
);


--
-- Name: reads; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.reads (
    run bigint NOT NULL,
    fingerprint bytea NOT NULL,
    read bytea NOT NULL,
    path bytea NOT NULL,
    commit_name bytea,
    digest bytea,
    after bigint NOT NULL,
    first bigint NOT NULL,
    last bigint NOT NULL,
    listed bigint NOT NULL,
    first_moment bigint,
    last_moment bigint,
    checksum bigint,
    last_checksum bigint,
    rowid bigint NOT NULL
);


--
-- Name: reads_rowid_seq; Type: SEQUENCE; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE hub_df0f6182cac60809.reads ALTER COLUMN rowid ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME hub_df0f6182cac60809.reads_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: registrations; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.registrations (
    log_id bytea NOT NULL,
    chain_id bigint NOT NULL,
    registry bytea NOT NULL,
    creator bytea NOT NULL,
    generation bigint NOT NULL,
    is_current bigint DEFAULT 0 NOT NULL,
    requested bigint DEFAULT 0 NOT NULL,
    requested_at bigint DEFAULT 0 NOT NULL,
    state bytea DEFAULT '\x7b7d'::bytea NOT NULL,
    rowid bigint NOT NULL
);


--
-- Name: registrations_rowid_seq; Type: SEQUENCE; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE hub_df0f6182cac60809.registrations ALTER COLUMN rowid ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME hub_df0f6182cac60809.registrations_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: retention; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.retention (
    id bigint NOT NULL,
    period bigint,
    paused bigint NOT NULL,
    queued_to bigint NOT NULL,
    removals bigint NOT NULL,
    wiped bigint NOT NULL,
    wipe_at bigint NOT NULL,
    CONSTRAINT retention_id_check CHECK ((id = 0))
);


--
-- Name: retention_queue; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.retention_queue (
    run bigint NOT NULL,
    ended bigint,
    next_seq bigint,
    kept_in bigint NOT NULL
);


--
-- Name: retry_keys; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.retry_keys (
    series bigint NOT NULL,
    key bytea NOT NULL,
    event bigint NOT NULL
);


--
-- Name: runs; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.runs (
    id bigint NOT NULL,
    name bytea NOT NULL,
    series bytea NOT NULL,
    state bytea NOT NULL,
    count bigint NOT NULL,
    head bytea NOT NULL,
    covered bigint NOT NULL,
    manifest bytea,
    coverage bytea NOT NULL,
    unlisted bigint NOT NULL,
    opened bigint NOT NULL,
    touched bigint NOT NULL,
    waiting_since bigint,
    seal_at bigint,
    reason bytea,
    principal bytea,
    on_behalf_of bytea,
    parent_run bytea,
    continues bytea,
    checksum bigint
)
WITH (fillfactor='70');


--
-- Name: salts; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.salts (
    event bigint NOT NULL,
    salts bytea,
    checksum bigint NOT NULL
);


--
-- Name: secrets; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.secrets (
    name bytea NOT NULL,
    wrapped bytea NOT NULL
);


--
-- Name: tenants; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.tenants (
    name bytea NOT NULL,
    origin bytea NOT NULL,
    created bytea NOT NULL,
    disabled bytea,
    trouble bytea,
    quota bytea
);


--
-- Name: tiles; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.tiles (
    tree bigint NOT NULL,
    level bigint NOT NULL,
    number bigint NOT NULL,
    hashes bytea NOT NULL
);
ALTER TABLE ONLY hub_df0f6182cac60809.tiles ALTER COLUMN hashes SET STORAGE EXTERNAL;


--
-- Name: tokens; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.tokens (
    name bytea NOT NULL,
    hash bytea NOT NULL,
    scopes bigint NOT NULL,
    created bytea NOT NULL,
    revoked bytea,
    replaces bytea,
    quota bytea,
    origin bytea
);


--
-- Name: unscrubbed; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.unscrubbed (
    since bigint NOT NULL,
    place bigint NOT NULL,
    remains bytea
);


--
-- Name: via_logs; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.via_logs (
    log_id bytea NOT NULL,
    hub bytea NOT NULL,
    hub_log_id bytea NOT NULL,
    generation bigint NOT NULL,
    chain_id bigint NOT NULL,
    hub_generation bigint NOT NULL
);


--
-- Name: vias; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.vias (
    log_id bytea NOT NULL,
    size bigint NOT NULL,
    claim bytea NOT NULL,
    stage bigint NOT NULL,
    anchor_size bigint NOT NULL,
    via bytea NOT NULL,
    evidence bytea
);


--
-- Name: withdrawn_anchors; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.withdrawn_anchors (
    log_id bytea NOT NULL,
    size bigint NOT NULL,
    root bytea NOT NULL,
    "time" bigint NOT NULL
);


--
-- Name: write_probe; Type: TABLE; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE TABLE hub_df0f6182cac60809.write_probe (
    id bigint NOT NULL,
    flip bigint NOT NULL,
    CONSTRAINT write_probe_id_check CHECK ((id = 0))
);


--
-- Name: anchors; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.anchors (
    log_id bytea NOT NULL,
    size bigint NOT NULL,
    root bytea NOT NULL,
    "time" bigint NOT NULL,
    stage bigint NOT NULL,
    block_number bigint NOT NULL,
    block_hash bytea NOT NULL,
    noticed_at bigint NOT NULL,
    evidence bytea
);


--
-- Name: appended; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.appended (
    "position" bigint NOT NULL,
    second bigint NOT NULL
);


--
-- Name: archive_trouble; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.archive_trouble (
    id bigint NOT NULL,
    since bytea NOT NULL,
    message bytea NOT NULL,
    CONSTRAINT archive_trouble_id_check CHECK ((id = 0))
);


--
-- Name: backup_drafts; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.backup_drafts (
    draft bytea NOT NULL,
    path bytea NOT NULL,
    started bigint NOT NULL
);


--
-- Name: backups; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.backups (
    path bytea NOT NULL,
    made bigint NOT NULL,
    entries bigint NOT NULL,
    event bigint NOT NULL
);


--
-- Name: capsules; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.capsules (
    run bigint NOT NULL,
    count bigint NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: entries; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.entries (
    "position" bigint NOT NULL,
    kind bigint NOT NULL,
    commitment bytea NOT NULL,
    digest bytea,
    salt bytea,
    envelope bytea,
    nonce bytea
);


--
-- Name: event_times; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.event_times (
    last_event bigint NOT NULL,
    earliest bytea NOT NULL,
    latest bytea NOT NULL,
    copy bytea NOT NULL
);


--
-- Name: events; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.events (
    id bigint NOT NULL,
    run bigint NOT NULL,
    seq bigint NOT NULL,
    leaf bytea NOT NULL,
    event bytea NOT NULL
);


--
-- Name: flights; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.flights (
    chain_id bigint NOT NULL,
    is_errand bigint NOT NULL,
    sender bytea NOT NULL,
    nonce bigint NOT NULL,
    ended_at bigint,
    cost bigint NOT NULL,
    paid bigint NOT NULL,
    checksum bytea NOT NULL,
    flight bytea NOT NULL
);


--
-- Name: forks; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.forks (
    log_id bytea NOT NULL,
    chain bytea NOT NULL,
    chain_id bigint NOT NULL,
    generation bigint NOT NULL,
    chain_size bigint NOT NULL,
    refuses bigint NOT NULL
);


--
-- Name: heads; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.heads (
    "position" bigint NOT NULL,
    origin bytea NOT NULL,
    generation bigint NOT NULL,
    size bigint NOT NULL,
    root bytea NOT NULL,
    consistency bytea NOT NULL
);


--
-- Name: holds; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.holds (
    id bigint NOT NULL,
    series bytea,
    party bytea,
    reason bytea,
    placed bigint NOT NULL,
    released bigint,
    event_run bigint NOT NULL,
    event_seq bigint NOT NULL
);


--
-- Name: hub; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.hub (
    id bigint NOT NULL,
    CONSTRAINT hub_id_check CHECK ((id = 0))
);


--
-- Name: locks; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.locks (
    name bytea NOT NULL,
    holder bytea NOT NULL,
    epoch bigint NOT NULL,
    renewed bigint NOT NULL,
    expires bigint NOT NULL
)
WITH (fillfactor='20');


--
-- Name: marks; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.marks (
    run bigint NOT NULL,
    role bigint NOT NULL,
    seq bigint NOT NULL,
    key bytea NOT NULL
);


--
-- Name: memberships; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.memberships (
    hub bytea NOT NULL,
    generation bigint NOT NULL,
    state bytea NOT NULL
);


--
-- Name: mirrored; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.mirrored (
    id bigint NOT NULL,
    size bigint NOT NULL,
    checkpoint bytea NOT NULL,
    CONSTRAINT mirrored_id_check CHECK ((id = 0))
);


--
-- Name: reads; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.reads (
    run bigint NOT NULL,
    fingerprint bytea NOT NULL,
    read bytea NOT NULL,
    path bytea NOT NULL,
    commit_name bytea,
    digest bytea,
    after bigint NOT NULL,
    first bigint NOT NULL,
    last bigint NOT NULL,
    listed bigint NOT NULL,
    first_moment bigint,
    last_moment bigint,
    checksum bigint,
    last_checksum bigint,
    rowid bigint NOT NULL
);


--
-- Name: reads_rowid_seq; Type: SEQUENCE; Schema: peaklog; Owner: -
--

ALTER TABLE peaklog.reads ALTER COLUMN rowid ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME peaklog.reads_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: registrations; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.registrations (
    log_id bytea NOT NULL,
    chain_id bigint NOT NULL,
    registry bytea NOT NULL,
    creator bytea NOT NULL,
    generation bigint NOT NULL,
    is_current bigint DEFAULT 0 NOT NULL,
    requested bigint DEFAULT 0 NOT NULL,
    requested_at bigint DEFAULT 0 NOT NULL,
    state bytea DEFAULT '\x7b7d'::bytea NOT NULL,
    rowid bigint NOT NULL
);


--
-- Name: registrations_rowid_seq; Type: SEQUENCE; Schema: peaklog; Owner: -
--

ALTER TABLE peaklog.registrations ALTER COLUMN rowid ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME peaklog.registrations_rowid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: retention; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.retention (
    id bigint NOT NULL,
    period bigint,
    paused bigint NOT NULL,
    queued_to bigint NOT NULL,
    removals bigint NOT NULL,
    wiped bigint NOT NULL,
    wipe_at bigint NOT NULL,
    CONSTRAINT retention_id_check CHECK ((id = 0))
);


--
-- Name: retention_queue; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.retention_queue (
    run bigint NOT NULL,
    ended bigint,
    next_seq bigint,
    kept_in bigint NOT NULL
);


--
-- Name: retry_keys; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.retry_keys (
    series bigint NOT NULL,
    key bytea NOT NULL,
    event bigint NOT NULL
);


--
-- Name: runs; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.runs (
    id bigint NOT NULL,
    name bytea NOT NULL,
    series bytea NOT NULL,
    state bytea NOT NULL,
    count bigint NOT NULL,
    head bytea NOT NULL,
    covered bigint NOT NULL,
    manifest bytea,
    coverage bytea NOT NULL,
    unlisted bigint NOT NULL,
    opened bigint NOT NULL,
    touched bigint NOT NULL,
    waiting_since bigint,
    seal_at bigint,
    reason bytea,
    principal bytea,
    on_behalf_of bytea,
    parent_run bytea,
    continues bytea,
    checksum bigint
)
WITH (fillfactor='70');


--
-- Name: salts; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.salts (
    event bigint NOT NULL,
    salts bytea,
    checksum bigint NOT NULL
);


--
-- Name: secrets; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.secrets (
    name bytea NOT NULL,
    wrapped bytea NOT NULL
);


--
-- Name: stores; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.stores (
    name bytea NOT NULL,
    version bigint NOT NULL,
    origin bytea NOT NULL,
    state bigint NOT NULL,
    leaving bytea,
    secret bytea NOT NULL,
    commits bigint DEFAULT 0 NOT NULL,
    news bigint DEFAULT 0 NOT NULL,
    clock bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='20');


--
-- Name: tenants; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.tenants (
    name bytea NOT NULL,
    origin bytea NOT NULL,
    created bytea NOT NULL,
    disabled bytea,
    trouble bytea,
    quota bytea
);


--
-- Name: tiles; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.tiles (
    tree bigint NOT NULL,
    level bigint NOT NULL,
    number bigint NOT NULL,
    hashes bytea NOT NULL
);
ALTER TABLE ONLY peaklog.tiles ALTER COLUMN hashes SET STORAGE EXTERNAL;


--
-- Name: tokens; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.tokens (
    name bytea NOT NULL,
    hash bytea NOT NULL,
    scopes bigint NOT NULL,
    created bytea NOT NULL,
    revoked bytea,
    replaces bytea,
    quota bytea,
    origin bytea
);


--
-- Name: unscrubbed; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.unscrubbed (
    since bigint NOT NULL,
    place bigint NOT NULL,
    remains bytea
);


--
-- Name: via_logs; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.via_logs (
    log_id bytea NOT NULL,
    hub bytea NOT NULL,
    hub_log_id bytea NOT NULL,
    generation bigint NOT NULL,
    chain_id bigint NOT NULL,
    hub_generation bigint NOT NULL
);


--
-- Name: vias; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.vias (
    log_id bytea NOT NULL,
    size bigint NOT NULL,
    claim bytea NOT NULL,
    stage bigint NOT NULL,
    anchor_size bigint NOT NULL,
    via bytea NOT NULL,
    evidence bytea
);


--
-- Name: withdrawn_anchors; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.withdrawn_anchors (
    log_id bytea NOT NULL,
    size bigint NOT NULL,
    root bytea NOT NULL,
    "time" bigint NOT NULL
);


--
-- Name: write_probe; Type: TABLE; Schema: peaklog; Owner: -
--

CREATE TABLE peaklog.write_probe (
    id bigint NOT NULL,
    flip bigint NOT NULL,
    CONSTRAINT write_probe_id_check CHECK ((id = 0))
);


--
-- Data for Name: anchors; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.anchors VALUES
	('\xc1a5587cd1f39a080bfc2795df179b889dd8804d049558c11950322661d06d4e', 2, '\x1ce25f348f24bf283d13bc9e950333da3ab77865d4f466fafe9f075962a097f6', 1798698198, 2, 7, '\x5d7e7f106648ce9887fedb87d827e99ba0a27bfe6273235ce481630149e41c6d', 1798698194172, '\xf90601f90267b90264f90261a01ceee3585b668dc066229171372d2d62d3832e555cee03d74049a0520c314b5ea01dcc4de8dec75d7aab85b567b6ccd41ad312451b948a7413f0a142fd40d49347940000000000000000000000000000000000000000a0308d0048ec27697679d21247117c2fd060a437156e69872ad16115e21da7def6a0e2154cf56ab5a55f99d3ffb668db7d532e040d93a47c9d947eec6e3182a933cba0450c0c550a90d755959843a36728c771613b0c9afa8b67bff8319113e5d571a9b901000000000100000000000000000000001000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000200000000000000000000100000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000200000001000000000000000000000000000000000000000000000000000000000000000000000000000000000000080000000000000000000000000000000000000000000000004000000000000000000000000000000080078401c9c38082e739846b35f4d680a0276f0a057cada329732c4ffcede2ea637942ac01151a2e990fbd43c4c6c636f48800000000000000008418202641a056e81f171bcc55a6ff8345e692c0f86e5b48e01b996cadc001622fb5e363b4218080a00000000000000000000000000000000000000000000000000000000000000000a0e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855f90239b90174f90171a0b91a8b7a7e9d3eab90afd81da3725030742f663c6ed8c26657bf00d842a9f4aaa01689b2a5203afd9ea0a0ca3765e4a538c7176e53eac1f8307a344ffc3c617655a0f9b5595b7d3a549d022a13733feeee589feb2a6d61c3e31ac530dab36ad3e3ec80a02f5afc4ef83dc82b9f828731de64538dc420762a7e9a2aaea04cc18c48ee1d2aa08b7bc2baf1351a3beb6ed19ba647efe505701eb7d5e814d0d0a6307b4315dca0a0708e302c267dbb122ee7bd2aa63307f8421728880757aa90f6404e2594d2b36080a04b29efa44ecf50c19b34950cf1d0f05e00568bcc873120fbea9a4e8439de0962a0d0a1bfe5b45d2d863a794f016450a4caca04f3b599e8d1652afca8b752935fd880a0bf9b09e442e044778b354abbadb5ec049d7f5e8b585c3966d476c4fbc9a181d28080a02dd4c6da6d8e7dba48beb1f7107f35b9c85663e57277fa9153bf986b3531e0d3a0e5c557a0ce3894afeb44c37f3d24247f67dc76a174d8cacc360c1210eef60a7680b853f851808080808080808080a0cef02d2469d35881dd268353b45295a04bb9051747deeb2c291db78463c4d4868080808080a0dcc86537da0d0ea52e548df53fc552988347ab891b0389c735fc5d56390ed31880b86bf869a020e0c2988d28e6321a360067e43df1ce95540313303f7245cbd5f46c46e576c9b846f8440180a01d942016c81556215a5864d01c12f518eeef64f697b1dc3298b4d7911c0c62e6a0d4085c7accc6805e77e48043ddc1eea5e7848648a6c3f7f446dab34d704b31d2f90158b893f89180808080a0ec196184651ae60d3e4c6ecb9c5d8808f0addc7267fcec67ae7bd103f4683f378080a08e6870305c123f2700966f6f4a3584807746aadecd45373124a18a3935c850f2808080a05bca6df8cf7baa13db2cd21d2f5714bb1d9b391906174af9e301231298b26aa1a0c24e98c2e977a376c187f9782f5826e9cca67e2325487ba74276b5bd6402169f80808080b893f891808080808080a0caed0c0c85e177a5853e94732a8b371188aaead99d94bd1d1f179e0bb07dc3f7a0a9d6687f52b74d55d2906cf5f23e119cb3ceb939b5c55faabff048c5529b5c65a01c3e7cdf4d96caf9634d3d92b9f47707950ee92f0fe35af4bb3710502a4befe68080a06b677bc5bdf58fd1a25a98ebc3e26fcc8e9f9c2099190414ebc85cda246f55968080808080adeca0207426d732a8217a485fe96af3341430706caa4e561f06e9c5bac5a8d17856a68a8901000000006b35f4d6'),
	('\xc1a5587cd1f39a080bfc2795df179b889dd8804d049558c11950322661d06d4e', 3, '\x8021e3431aff612e2e6488bea14560baf013768f8519c7391a7aa9a4db4d27a1', 1798698200, 2, 8, '\xeb772af1de250c4314a979cbb1ec51e8670cf7b32ae169b87acf3efbb880fc65', 1798698196135, '\xf905c1f90267b90264f90261a05d7e7f106648ce9887fedb87d827e99ba0a27bfe6273235ce481630149e41c6da01dcc4de8dec75d7aab85b567b6ccd41ad312451b948a7413f0a142fd40d49347940000000000000000000000000000000000000000a01d6cc4405813b1621478c47885de4031389046b2d63c6201a1715550a25599c4a0e448c0ad25534a01613da2efa8e67afa58fce9e288804d3244392ca147088e15a030e1de6f70cc79ca97761a2b1969038663ac7ff99e856e965862382e7dd9bb65b901000000000100000000000000000000001000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000200000000000000000000100000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000200000001000000000000000000000000000000000000000000000000000000000000000000000000000000000000080000000000000000000000000000000000000000000000004000000000000000000000000000000080088401c9c38082e773846b35f4d880a07c180b5199c5b0a9f99bd1565c1a8f3eb8acfa09ea31e179ace0bb8ae0203e8c88000000000000000084151f2d63a056e81f171bcc55a6ff8345e692c0f86e5b48e01b996cadc001622fb5e363b4218080a00000000000000000000000000000000000000000000000000000000000000000a0e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855f90239b90174f90171a0b91a8b7a7e9d3eab90afd81da3725030742f663c6ed8c26657bf00d842a9f4aaa01689b2a5203afd9ea0a0ca3765e4a538c7176e53eac1f8307a344ffc3c617655a0f9b5595b7d3a549d022a13733feeee589feb2a6d61c3e31ac530dab36ad3e3ec80a0e88d030e22e79c4d75270322c69207bb7686101ff5b361ca43520b7542e1e05ca07178415d9bf8ebfa050b30e83735e11b3f6cc2ca55a2a91f36e672fa1b96b9d0a0182c0f23986d1f7a4f9ad3daa2343ec5741e9cb158576f01e579bf0a8a7dca7d80a04b29efa44ecf50c19b34950cf1d0f05e00568bcc873120fbea9a4e8439de0962a0d0a1bfe5b45d2d863a794f016450a4caca04f3b599e8d1652afca8b752935fd880a0bf9b09e442e044778b354abbadb5ec049d7f5e8b585c3966d476c4fbc9a181d28080a0ee4a738f691e1458d02e4804dc76681581b02690ac1db2e18a63daf8d8f0d7e3a0e5c557a0ce3894afeb44c37f3d24247f67dc76a174d8cacc360c1210eef60a7680b853f851808080808080808080a0cef02d2469d35881dd268353b45295a04bb9051747deeb2c291db78463c4d4868080808080a02fd87c52db8f3596fe485e6977a2eb304db6f286ea594346e2ae8adde2fb21c280b86bf869a020e0c2988d28e6321a360067e43df1ce95540313303f7245cbd5f46c46e576c9b846f8440180a02c8b93316058fec28c9cf0971194247f131a6dd18a101ba86c442d3a2be9afeba0d4085c7accc6805e77e48043ddc1eea5e7848648a6c3f7f446dab34d704b31d2f90118b893f89180808080a040428eda58743a179c34e12df1358642a385a8c1927f7ec2f653b4f1517108da8080a081e0dcb06c0edabf0e6883e0cc4b8d784fc1aa1bb5c0d2828cb91c488101aea7808080a0bb3c5d9b1700f4ee3466647dad3637e0d5a0af5493719ca0311e1d78b1d516bca0c24e98c2e977a376c187f9782f5826e9cca67e2325487ba74276b5bd6402169f80808080b853f851808080808080a0c43152fc6f17ebc98d234c50d9fd28c98e3e5ddf874a1c212dd580ef8e939d8f80808080808080a00d39ae8c301cb3df10cd423383f8a364d65aafeabe7535fa9c1a9767963356bd8080adeca020afa1b8eb1f92cacaf9cc3e55bef301c7e50111a26f265ccd231c7d5502f1f48a8902000000006b35f4d8'),
	('\xc1a5587cd1f39a080bfc2795df179b889dd8804d049558c11950322661d06d4e', 4, '\xe4f69ef1061574e89f45e80a1f4d0c713c82856fd48431f25e666c934dffaa1b', 1798698202, 2, 9, '\x753eca6061638be3993f196b49c1fd7fcee8851568c5be396484e35ec533e774', 1798698198201, '\xf9058bf90267b90264f90261a0eb772af1de250c4314a979cbb1ec51e8670cf7b32ae169b87acf3efbb880fc65a01dcc4de8dec75d7aab85b567b6ccd41ad312451b948a7413f0a142fd40d49347940000000000000000000000000000000000000000a0134159089670c2d745d607144152d15768d3c0a61a20cdffc82ca13f5a7b390ea0a39bb9e4320636d79691d0e416f07dc81fb9360ab5eb01b362478ce060bdf439a00840df5827d9f0b9ef3ac113331b4be1a9992a7c7859cf69220456335a75184cb901000000000100000000000000000000001000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000200000000000000000000100000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000200000001000000000000000000000000000000000000000000000000000000000000000000000000000000000000080000000000000000000000000000000000000000000000004000000000000000000000000000000080098401c9c38082eccd846b35f4da80a0aa64f98ee79848058471c205e298eb129cae330ff4889f83b1616aa493c82aed88000000000000000084127df332a056e81f171bcc55a6ff8345e692c0f86e5b48e01b996cadc001622fb5e363b4218080a00000000000000000000000000000000000000000000000000000000000000000a0e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855f90239b90174f90171a0b91a8b7a7e9d3eab90afd81da3725030742f663c6ed8c26657bf00d842a9f4aaa01689b2a5203afd9ea0a0ca3765e4a538c7176e53eac1f8307a344ffc3c617655a0f9b5595b7d3a549d022a13733feeee589feb2a6d61c3e31ac530dab36ad3e3ec80a0cfc04eea263c4de8377038324b2e75c9ef15779f221d8e2c0ed94a51f18a1ea3a0370d3d4d36040e87cb82ae72d8bc637972829e0579513ee7f2364a7dacb851aba06e79e6ac8a492813071baeadfd5dc10f0e343f60c0b28977ade29ade0d248c1c80a04b29efa44ecf50c19b34950cf1d0f05e00568bcc873120fbea9a4e8439de0962a0d0a1bfe5b45d2d863a794f016450a4caca04f3b599e8d1652afca8b752935fd880a0bf9b09e442e044778b354abbadb5ec049d7f5e8b585c3966d476c4fbc9a181d28080a04a54acabb9ab20db389d64495224a2649af43104b66505916dc9636b907c8fb9a0e5c557a0ce3894afeb44c37f3d24247f67dc76a174d8cacc360c1210eef60a7680b853f851808080808080808080a0cef02d2469d35881dd268353b45295a04bb9051747deeb2c291db78463c4d4868080808080a05f08b787104682acc7610502134ef4fedea6ec8522986c0087757c8a3fd7a0fe80b86bf869a020e0c2988d28e6321a360067e43df1ce95540313303f7245cbd5f46c46e576c9b846f8440180a0d9f0e97a57c5b28ec25a0dc3a24bd660e1ad95d6c41da244c8791387850a9baaa0d4085c7accc6805e77e48043ddc1eea5e7848648a6c3f7f446dab34d704b31d2f8e3b8b3f8b18080a00a9dbc828dd4ada7949113790b52ce162f583f6ad820c91943fc9b3da2713ce480a040428eda58743a179c34e12df1358642a385a8c1927f7ec2f653b4f1517108da8080a051267a1b90c259cc902f61685d83a4134424b370c51c32e3141c44dc32f6cf49808080a0ee63698e1da55d8f85e809860bd856c68cffd6be590fb8fb15dd6c3eaeda0804a0c24e98c2e977a376c187f9782f5826e9cca67e2325487ba74276b5bd6402169f80808080adeca0364e491de7575cb282c768f56068cce82a5a452961c751e399c901384a9a74ee8a8903000000006b35f4da');


--
-- Data for Name: appended; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.appended VALUES
	(0, 1798698193),
	(2, 1798698195),
	(3, 1798698197);


--
-- Data for Name: archive_trouble; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: backup_drafts; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: backups; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.backups VALUES
	('\x2f746d702f746d702e497a764367746f7755522f776f726b2f6875622e6261636b7570', 1798698198462636, 4, 0);


--
-- Data for Name: capsules; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: entries; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.entries VALUES
	(0, 16, '\xf04e898c703f102fc16d38134606719da185667ace1c1f7b3ede4d8f646daca8', NULL, NULL, '\x7b227061796c6f6164223a2265794a755957316c496a6f6956456853543164425630465a4945744657564d36494745676148566949697769636d566a62335a6c636e6b694f6c7437496d46735a794936496d566b4d6a55314d546b694c434a7764574a7361574d694f694977654468684d6a5a684d7a41304d6a426d5a4463324d5441344d7a46694e5759335a6a55354d474d34593249324d6d466b596a5a685a474577596d457a5a54686a4e4749345a446b305a6a4d305a475a6a5a44646c5a546b6966563073496e4e705a323570626d63694f6c7437496d46735a794936496d566b4d6a55314d546b694c434a7764574a7361574d694f694977654441325a6a59784e5759314e324e685932466d5a6a55345a6d5133595755794e7a55344e32566b4d574e684e6a4e694e6a59324f445668596a45314d54517a4f57497a4e444d31596a5532597a41305a5746684e44496966563073496e5270625755694f6949794d4449324c5445794c544d78564441324f6a497a4f6a457a4c6a49324d6c6f694c434a32496a6f7866513d3d222c227061796c6f616454797065223a226170706c69636174696f6e2f766e642e7065616b6c6f672e67656e657369732b6a736f6e222c227369676e617475726573223a5b7b226b65796964223a22307837393431356437666135326332363032626131386364626538653661303662363735323362346261623832316164373462346137333238313836306239306362222c22736967223a2236444846755147427a66576e6766756e76376575674246765756656b4e574863592f7a44324a543763346d4d7076354230495753667a5631426b464e473969646f6b52767a5632436f794c46695450342b64596244513d3d227d5d7d', NULL),
	(1, 18, '\x64eda886017d22532f26f3443c55cc4dfe54e422f65fba0d5c3d5609263c6294', NULL, NULL, NULL, NULL),
	(2, 18, '\x419885383809ec4d7af8fea1de7afa6e3e9911122fe0600df05d32ef4f074dc1', NULL, NULL, NULL, NULL),
	(3, 18, '\x24079d44b890931ac13e70869f51bfb84ea69efa61374c0b38c7669234398ff3', NULL, NULL, NULL, NULL);


--
-- Data for Name: event_times; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: events; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: flights; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.flights VALUES
	(31337, 1, '\xf39fd6e51aad88f6f4ce6ab8827279cfffb92266', 5, 1798698193432, 155824795073850, 1, '\x4a558cf88593fe5870c4627327a0080f50b6f1edf8c776beb1129918bc613b92', '\x7b2273656e646572223a22307866333966643665353161616438386636663463653661623838323732373963666666623932323636222c226e6f6e6365223a352c22617474656d707473223a5b22307863313362643336313036623264396337323363396135303365316538313832323633626234626362353234653864366262323531326435613066333139363035225d2c226a6f62223a7b2243616c6c223a7b22746f223a22307835663666376161643665356532653964626231313736323061633632333861336533643034373631222c2264617461223a223078303162666164613266303465383938633730336631303266633136643338313334363036373139646131383536363761636531633166376233656465346438663634366461636138303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030306633396664366535316161643838663666346365366162383832373237396366666662393232363630303030303030303030303030303030303030303030303066333966643665353161616438386636663463653661623838323732373963666666623932323636227d7d2c22726177223a22307830326638663238323761363930353834336239616361303038343761383564656463383330323038363239343566366637616164366535653265396462623131373632306163363233386133653364303437363138306238383430316266616461326630346538393863373033663130326663313664333831333436303637313964613138353636376163653163316637623365646534643866363436646163613830303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030663339666436653531616164383866366634636536616238383237323739636666666239323236363030303030303030303030303030303030303030303030306633396664366535316161643838663666346365366162383832373237396366666662393232363663303830613066323332323534313462323563323235356330663939613066616336383138643838343261343738666161656334623032646335383339653935636532643365613031643464616366336365656133643439623263616530353333323161353466393738316261613863376462393330653436313333623566373366313839646131222c22676173223a3133333231382c2266656573223a7b22636170223a323035353539333639322c22746970223a313030303030303030307d2c227265736572766564223a3237333834323038303436303835362c22737461727465645f6174223a313739383639383139333331372c2273656e745f6174223a313739383639383139333331372c22706f6f6c65645f6174223a313739383639383139333331372c22756e646572707269636564223a66616c73652c227061737365645f6174223a6e756c6c2c22656e64696e67223a7b226174223a313739383639383139333433322c22636f7374223a3135353832343739353037333835302c2270616964223a747275652c226d696e6564223a22307863313362643336313036623264396337323363396135303365316538313832323633626234626362353234653864366262323531326435613066333139363035227d7d'),
	(31337, 0, '\xf39fd6e51aad88f6f4ce6ab8827279cfffb92266', 6, 1798698194172, 83151966315897, 1, '\x31f6d6fa881322d6b24a849d641ca04f1162ca983667bf0e7c81f3b834795009', '\x7b2273656e646572223a22307866333966643665353161616438386636663463653661623838323732373963666666623932323636222c226e6f6e6365223a362c22617474656d707473223a5b22307863666334306431306633343264663633366264666364636539333036633038346130323766346131656339353363663731633365616134343636386330616665225d2c226a6f62223a7b22416e63686f72223a7b226c6f675f6964223a22307863316135353837636431663339613038306266633237393564663137396238383964643838303464303439353538633131393530333232363631643036643465222c2266726f6d223a7b2273697a65223a312c22726f6f74223a22307865356137653661386633616231333365346532353133383832343737363065646666363061396332613565623937376663646566336138643033663961386339227d2c22746f223a7b2273697a65223a322c22726f6f74223a22307831636532356633343866323462663238336431336263396539353033333364613361623737383635643466343636666166653966303735393632613039376636227d2c2270726f6f66223a5b22307862303433653765623861623161613739323130326337663131373634343531626336653336613263633934353266323937663262666163346431613439633861225d7d7d2c22726177223a2230783032663930313332383237613639303638343362396163613030383437326231363334633833303132313037393435663666376161643665356532653964626231313736323061633632333861336533643034373631383062386334656564393631353863316135353837636431663339613038306266633237393564663137396238383964643838303464303439353538633131393530333232363631643036643465303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030323163653235663334386632346266323833643133626339653935303333336461336162373738363564346634363666616665396630373539363261303937663630303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303830303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030316230343365376562386162316161373932313032633766313137363434353162633665333661326363393435326632393766326266616334643161343963386163303031613036336462373764343536396566366533336365626563353532323862383932653037663766333762343664666161616130646264346164613839363232646364613037356466323561666431306438383132346562656339323364366534303566626166663465316134363233616433633933376231373965373439373364346131222c22676173223a37333939312c2266656573223a7b22636170223a313932343232373931362c22746970223a313030303030303030307d2c227265736572766564223a3134323337353534373733323735362c22737461727465645f6174223a313739383639383139343035352c2273656e745f6174223a313739383639383139343035352c22706f6f6c65645f6174223a313739383639383139343035352c22756e646572707269636564223a66616c73652c227061737365645f6174223a6e756c6c2c22656e64696e67223a7b226174223a313739383639383139343137322c22636f7374223a38333135313936363331353839372c2270616964223a747275652c226d696e6564223a22307863666334306431306633343264663633366264666364636539333036633038346130323766346131656339353363663731633365616134343636386330616665227d7d'),
	(31337, 0, '\xf39fd6e51aad88f6f4ce6ab8827279cfffb92266', 7, 1798698196135, 80247467046521, 1, '\x4c5fbb5eee216f405b9725e2958c89050554e50d765b28766ed7d1f1824b747f', '\x7b2273656e646572223a22307866333966643665353161616438386636663463653661623838323732373963666666623932323636222c226e6f6e6365223a372c22617474656d707473223a5b22307862323764643132643036623837333466633338333430363631396530376237323738633764663533373063343561656135353933376632643033626261343736225d2c226a6f62223a7b22416e63686f72223a7b226c6f675f6964223a22307863316135353837636431663339613038306266633237393564663137396238383964643838303464303439353538633131393530333232363631643036643465222c2266726f6d223a7b2273697a65223a322c22726f6f74223a22307831636532356633343866323462663238336431336263396539353033333364613361623737383635643466343636666166653966303735393632613039376636227d2c22746f223a7b2273697a65223a332c22726f6f74223a22307838303231653334333161666636313265326536343838626561313435363062616630313337363866383531396337333931613761613961346462346432376131227d2c2270726f6f66223a5b22307830656534353863643362323665323533343338626636373661653063626638363463633635623039633562633331643366383164646631363962383233633262225d7d7d2c22726177223a2230783032663930313332383237613639303738343362396163613030383436626462313638323833303132313466393435663666376161643665356532653964626231313736323061633632333861336533643034373631383062386334656564393631353863316135353837636431663339613038306266633237393564663137396238383964643838303464303439353538633131393530333232363631643036643465303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030333830323165333433316166663631326532653634383862656131343536306261663031333736386638353139633733393161376161396134646234643237613130303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303830303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030313065653435386364336232366532353334333862663637366165306362663836346363363562303963356263333164336638316464663136396238323363326263303830613033643039626236613332663166396439616534333632626230346231633030386437373032323730306536643335653236303265336439363564623539323931613031613562313061663532383832356563313434636262346264356431613863633463353130303733333135303636396432356439366266613739363335616239222c22676173223a37343036332c2266656573223a7b22636170223a313830393532303235382c22746970223a313030303030303030307d2c227265736572766564223a3133343031383439383836383235342c22737461727465645f6174223a313739383639383139363031362c2273656e745f6174223a313739383639383139363031362c22706f6f6c65645f6174223a313739383639383139363031362c22756e646572707269636564223a66616c73652c227061737365645f6174223a6e756c6c2c22656e64696e67223a7b226174223a313739383639383139363133352c22636f7374223a38303234373436373034363532312c2270616964223a747275652c226d696e6564223a22307862323764643132643036623837333466633338333430363631396530376237323738633764663533373063343561656135353933376632643033626261343736227d7d'),
	(31337, 0, '\xf39fd6e51aad88f6f4ce6ab8827279cfffb92266', 8, 1798698198201, 79428310374666, 1, '\xf352b5323ac2cebde03dbc8065ac5c9f4ff3161c985d8382cac13bd6957cb1d6', '\x7b2273656e646572223a22307866333966643665353161616438386636663463653661623838323732373963666666623932323636222c226e6f6e6365223a382c22617474656d707473223a5b22307834393763613461653264656530643234646431633734316631343231333837356330333862383362383638643530366631323062356365616338303234623063225d2c226a6f62223a7b22416e63686f72223a7b226c6f675f6964223a22307863316135353837636431663339613038306266633237393564663137396238383964643838303464303439353538633131393530333232363631643036643465222c2266726f6d223a7b2273697a65223a332c22726f6f74223a22307838303231653334333161666636313265326536343838626561313435363062616630313337363866383531396337333931613761613961346462346432376131227d2c22746f223a7b2273697a65223a342c22726f6f74223a22307865346636396566313036313537346538396634356538306131663464306337313363383238353666643438343331663235653636366339333464666661613162227d2c2270726f6f66223a5b22307830656534353863643362323665323533343338626636373661653063626638363463633635623039633562633331643366383164646631363962383233633262222c22307830646531373530363766626131386666396130643363383561613337326432633830346532623637336462393039613838666337326633323734613837326432222c22307831636532356633343866323462663238336431336263396539353033333364613361623737383635643466343636666166653966303735393632613039376636225d7d7d2c22726177223a223078303266393031373338323761363930383834336239616361303038343635643932346336383330313238303039343566366637616164366535653265396462623131373632306163363233386133653364303437363138306239303130346565643936313538633161353538376364316633396130383062666332373935646631373962383839646438383034643034393535386331313935303332323636316430366434653030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303465346636396566313036313537346538396634356538306131663464306337313363383238353666643438343331663235653636366339333464666661613162303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303038303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303330656534353863643362323665323533343338626636373661653063626638363463633635623039633562633331643366383164646631363962383233633262306465313735303637666261313866663961306433633835616133373264326338303465326236373364623930396138386663373266333237346138373264323163653235663334386632346266323833643133626339653935303333336461336162373738363564346634363666616665396630373539363261303937663663303031613064393534663732666137636134393434316366636463356337386238313333353065306631666431333263366564303930623738323235356637646532663533613031346534386337343835356637373365393665393563613366396636363036633462376465623338323863616262373235636439356261343938303539653236222c22676173223a37353737362c2266656573223a7b22636170223a313730383732393534322c22746970223a313030303030303030307d2c227265736572766564223a3132393438303638393737343539322c22737461727465645f6174223a313739383639383139383038312c2273656e745f6174223a313739383639383139383038312c22706f6f6c65645f6174223a313739383639383139383038312c22756e646572707269636564223a66616c73652c227061737365645f6174223a6e756c6c2c22656e64696e67223a7b226174223a313739383639383139383230312c22636f7374223a37393432383331303337343636362c2270616964223a747275652c226d696e6564223a22307834393763613461653264656530643234646431633734316631343231333837356330333862383362383638643530366631323062356365616338303234623063227d7d');


--
-- Data for Name: forks; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: heads; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.heads VALUES
	(1, '\x21da1ee293c90709635091adc5e9bf079d149f2b56bff6de090fe697d820d942', 0, 4, '\xa2b52ffb773f7a05247329029a3f41a3a5c86c8e30e765561e9a4b22b537c5ff', '\x19ab9e94b2e498619167e72cf0f81878f020025a15ebff847b60fa8af00e3749f78bf42c0aec21b2acd00dce706e849ba6755edc2712f5916d206c4466708245'),
	(2, '\xdf0f6182cac608090f2f78ad1d4c23bfa4f3fea89caef4f154709756278b472a', 0, 4, '\x592b82beddddd8e0f7e5758519a4396b0e3ae50b5330e00236432d477bea18a3', '\xa5e5e797c9957f2d14aa0a281df1f4237c3e3dce814e7c71a11b5549bad3a679c34d10f16a782ccadd20e27b255d8b43b50293fb39bea8d67ab70816022cc043'),
	(3, '\x21da1ee293c90709635091adc5e9bf079d149f2b56bff6de090fe697d820d942', 0, 6, '\x5cca192dbd3cbd010eb5bc1593a834f73d1e8c715f4ea81a86b58e34e16a8215', '\x64413250af03162f29723b792aa20c32a7af0e7f23fd7dd97b62c2eff006378a');


--
-- Data for Name: holds; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: hub; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.hub VALUES
	(0);


--
-- Data for Name: locks; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: marks; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: memberships; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: mirrored; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: reads; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: registrations; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.registrations VALUES
	('\xc1a5587cd1f39a080bfc2795df179b889dd8804d049558c11950322661d06d4e', 31337, '\x5f6f7aad6e5e2e9dbb117620ac6238a3e3d04761', '\xf39fd6e51aad88f6f4ce6ab8827279cfffb92266', 0, 1, 0, 0, '\x7b2274726965645f6174223a313739383639383139383139392c227365656e5f6174223a313739383639383139383230312c226f6e6c795f6c6f6f6b6564223a66616c73652c2273746f70223a6e756c6c2c2273746f707065645f6174223a302c22666f726b223a6e756c6c2c22616e63686f726564223a342c2267617073223a5b5d2c22777269746572223a22307866333966643665353161616438386636663463653661623838323732373963666666623932323636222c2262616c616e6365223a393939393939333735333532343634393938303538362c227072696365223a37393432383331303337343636362c22696e74657276616c223a313030302c2272657665727465645f6174223a6e756c6c2c2266696e616c697a65645f74696d65223a6e756c6c2c226e6f5f66696e616c697479223a6e756c6c2c226c656674223a66616c73652c226e6f5f65766964656e6365223a6e756c6c7d', 1);


--
-- Data for Name: retention; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: retention_queue; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: retry_keys; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: runs; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: salts; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: secrets; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.secrets VALUES
	('\x6b6579732f3078373934313564376661353263323630326261313863646265386536613036623637353233623462616238323161643734623461373332383138363062393063622e70656d', '\xf7bc4c585b45a62e068878f845bdfb817248126131a8b43fcb56706f00c80693e2cc5d62cd5db8fd1d6a5f2957953f825ca3950ede4f05048d373774abec108a581f1b5bc990cde3709e5e374d9abad727b55af4ba1a2c0083ff213fc641a72ea90e5fb26d62e8a6caad3aaa2732db423cf9c17c8eec5decd8ba89914fa131811e8f0f898b7a9f8f7dd5609c43d2834e6e943a407b3a8a376649a518c5d66d'),
	('\x73657474696e6773', '\x7f28b722dd87b24b6b520619142d8dc4c5e3b34e78925528bcbf07e25819a7821921a96c15fa9a9fb49d33ea945447fdfd0ad63f6a1e3daed4f34b81aeef61e728d68b2943b4274038495a7472876f7a3b272a3670d417af24d43d96afa477f4cf4f4e49fc647e262966e7d52b416ecdca468ee3fbaf3305c9229325210bc265b17b620a48b2848d8ac6c202b434b11338b24f646b577207ffaa5387096437ec7c59a2065bbccc4ac3f96c2f03da8f5ea6dcd641bfc5662f9de7685239f1c740d3bc2669f6b56a7d046d25f009e3231ed4ee88ca5dd914c39d1068c52680c39f327a023326e28e371fabea41f0dae3395035f970a0593393da1a24c3f0b03a084d849e54e9604b84877093a7ce88a6c0fc2e0858c6918d076b51b659b4777ca3d33024871dc07ff67f88b28154c63bbebea4d399a1a4820167064e2d0b0dd088600327babd14b046847558fd9519780ff6c7a9b1594b2861900c97871c');


--
-- Data for Name: stores; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.stores VALUES
	('\x6875625f64663066363138326361633630383039', 1, '\xdf0f6182cac608090f2f78ad1d4c23bfa4f3fea89caef4f154709756278b472a', 1, NULL, '\xc1bad4f73a5d81d6ca9b215caf6ef208c3a753adfc605479962b94193fabfbb4', 0, 0, 0),
	('\x687562', 1, '\xf04e898c703f102fc16d38134606719da185667ace1c1f7b3ede4d8f646daca8', 1, NULL, '\xc1bad4f73a5d81d6ca9b215caf6ef208c3a753adfc605479962b94193fabfbb4', 0, 0, 0);


--
-- Data for Name: tenants; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.tenants VALUES
	('\x61636d65', '\xdf0f6182cac608090f2f78ad1d4c23bfa4f3fea89caef4f154709756278b472a', '\x323032362d31322d33315430363a32333a31332e3437315a', NULL, NULL, '\x7b226279746573223a6e756c6c2c227265717565737473223a7b22616d6f756e74223a36303030302c227365636f6e6473223a36307d7d');


--
-- Data for Name: tiles; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.tiles VALUES
	(0, 0, 0, '\xe5a7e6a8f3ab133e4e251388247760edff60a9c2a5eb977fcdef3a8d03f9a8c9b043e7eb8ab1aa792102c7f11764451bc6e36a2cc9452f297f2bfac4d1a49c8a0ee458cd3b26e253438bf676ae0cbf864cc65b09c5bc31d3f81ddf169b823c2b0de175067fba18ff9a0d3c85aa372d2c804e2b673db909a88fc72f3274a872d2');


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: hub; Owner: -
--

INSERT INTO hub.tokens VALUES
	('\x6d656d626572', '\x809453feb100658a9184b9f5596048d13391396a0693a5f517e018b6a1c17968', 16, '\x323032362d31322d33315430363a32333a31332e3631325a', NULL, NULL, NULL, '\x21da1ee293c90709635091adc5e9bf079d149f2b56bff6de090fe697d820d942');


--
-- Data for Name: unscrubbed; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: via_logs; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: vias; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: withdrawn_anchors; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: write_probe; Type: TABLE DATA; Schema: hub; Owner: -
--



--
-- Data for Name: anchors; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: appended; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.appended VALUES
	(0, 1798698193),
	(1, 1798698195);


--
-- Data for Name: archive_trouble; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: backup_drafts; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: backups; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.backups VALUES
	('\x2f746d702f746d702e497a764367746f7755522f776f726b2f6875622e6261636b75702e6c6f67732f61636d65', 1798698198495921, 4, 5);


--
-- Data for Name: capsules; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.capsules VALUES
	(1, 1, 1),
	(1, 5, 2);


--
-- Data for Name: entries; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.entries VALUES
	(0, 16, '\xdf0f6182cac608090f2f78ad1d4c23bfa4f3fea89caef4f154709756278b472a', NULL, NULL, '\x7b227061796c6f6164223a2265794a755957316c496a6f6949697769636d566a62335a6c636e6b694f6c7437496d46735a794936496d566b4d6a55314d546b694c434a7764574a7361574d694f694977654463784f44466a4d32466c5a6a4a6c5a5463325a5459784f4449795a5445784f446734596d466b5a5755794d4455345a4445355a6d5132597a41354e444e6c5a6d4a69596a45344d545178593255304e6a4a6d4e6a6b6966563073496e4e705a323570626d63694f6c7437496d46735a794936496d566b4d6a55314d546b694c434a7764574a7361574d694f69497765444e6b4f5451305957566c596a5934596a6b334d445931596d51334e4749784e544e694f444d355a6d466c4f5746694d4449315a4455304e544d354e5749324d6d51344e6a51354e7a45335932566c4d6d55344e54636966563073496e5270625755694f6949794d4449324c5445794c544d78564441324f6a497a4f6a457a4c6a51314d566f694c434a32496a6f7866513d3d222c227061796c6f616454797065223a226170706c69636174696f6e2f766e642e7065616b6c6f672e67656e657369732b6a736f6e222c227369676e617475726573223a5b7b226b65796964223a22307862303231376233326333643366393433383161303739616532376161613366336630343537616539353539386534383763366261653434643866306265643964222c22736967223a224b623841317372376e6e6449683250304676384e61572f735278707559342b4f3342696e65314e5966615450435a456f59384f2f44567a4f2f5a42723533694e7a734b566255616e6859484f4e476e76644c674944413d3d227d5d7d', NULL),
	(1, 17, '\x30016b72a2d60f06fbc5191eac23a5534edcd96d7bdb700a3b20bd68cde6b025', NULL, NULL, '\x7b227061796c6f6164223a2265794a6a62335675644349364d5377696147467a6143493665794a735a57466d496a6f69596d78686132557a49697769626d396b5a534936496d746c59324e68617a49314e694a394c434a6f5a57466b496a6f694d4867795932526b4f446c6c4f445a695a444d32597a59795a4759305a6a4e6b5a4463344e6d466b4d7a4668596a466c4d6d5535597a4d314e7a5a694e544d324e44646c595467794e6d566c4d325931597a4a6c5a4745774969776962334a705a326c75496a6f694d48686b5a6a426d4e6a45344d6d4e68597a59774f4441354d4759795a6a6334595751785a44526a4d6a4e695a6d45305a6a4e6d5a5745344f574e685a5759305a6a45314e4463774f5463314e6a49334f4749304e7a4a6849697769636d397664434936496a42344d6d4e6b5a4467355a546732596d517a4e6d4d324d6d526d4e47597a5a4751334f445a685a444d78595749785a544a6c4f574d7a4e546332596a557a4e6a51335a5745344d6a5a6c5a544e6d4e574d795a5752684d434973496e4a3162694936496d68766333526c5a434973496e4e305958526c496a6f696233426c62694973496e5270625755694f6949794d4449324c5445794c544d78564441324f6a497a4f6a45314c6a49794e316f694c434a32496a6f7866513d3d222c227061796c6f616454797065223a226170706c69636174696f6e2f766e642e7065616b6c6f672e63617073756c652b6a736f6e222c227369676e617475726573223a5b7b226b65796964223a22307862303231376233326333643366393433383161303739616532376161613366336630343537616539353539386534383763366261653434643866306265643964222c22736967223a22382f796a463575614c72696c744e5766504c436f756b4b49652b515038386e4433345076794357767a71774c692b4c6142634373394c41714b6b3149474f5737757363515635577277743732654f644a766a6b6844413d3d227d5d7d', NULL),
	(2, 17, '\x973f689b6d0e77e75389cef70ffe0384e81e058d17961e6e6c3f800bf60529ba', NULL, NULL, '\x7b227061796c6f6164223a2265794a6a6232357a61584e305a57356a655349365779497765444131595749344d4467315a6d4534597a59324d7a4a6a4d4459304d4441344d4749774d6a41334e7a67315a4759774e3259324d5755324e5751775a574e685a6a67325a6d55784e4445775a444e6c4f474d35595455694c4349776544526a4e5463354d3256694d4442684e6a4e6c4d6d457a5a444d794d546b794f54417a4d445a684f546730597a63774e7a526d596a6c694e47457a4d4759344e4749324f47466a4d6a4d344d5456694d7a6b304e4455694c43497765446c6c4e7a526a4d6d59794f546333596d5a6d4e7a4e6c59546b355a4468694d574e6b4e6a59784d4441334e6a6c6d595451324e4445795a4446694f5745314e575a6b4e5449344d6a4e6b5a6d4530596a51354e3255695853776959323931626e51694f6a5573496d56755a47566b58324a35496a6f696247396a595777694c434a6f59584e6f496a7037496d786c595759694f694a69624746725a544d694c434a756232526c496a6f696132566a593246724d6a5532496e3073496d686c595751694f69497765446c6c4e7a526a4d6d59794f546333596d5a6d4e7a4e6c59546b355a4468694d574e6b4e6a59784d4441334e6a6c6d595451324e4445795a4446694f5745314e575a6b4e5449344d6a4e6b5a6d4530596a51354e3255694c434a76636d6c6e615734694f6949776547526d4d4759324d5467795932466a4e6a41344d446b775a6a4a6d4e7a68685a44466b4e474d794d324a6d5954526d4d325a6c595467355932466c5a6a526d4d5455304e7a41354e7a55324d6a6334596a51334d6d45694c434a77636d56326157393163794936496a42344d574a6a596d56694e7a41794e6a4d354d325934595452694d7a67324d47457a4e7a56684d6a6c6c596a566a597a59344d6d51314d6a646c596a41775a44646d5a4755304f544d31595749324f544e6d4e47526959694973496e4a76623351694f694977654749304d44466d5a546b315a6d466c4d324d7a596a55314d3255314e54566c4e6a45314f47566d4e4449794f574d314d7a4a694e446c6b4d3251795a6a68694e5452684d6d49794d6d4d314e5441774d6a426b5a6a49694c434a79645734694f694a6f62334e305a5751694c434a7a644746305a534936496e4e6c5957786c5a434973496e5270625755694f6949794d4449324c5445794c544d78564441324f6a497a4f6a45314c6a49354d466f694c434a32496a6f7866513d3d222c227061796c6f616454797065223a226170706c69636174696f6e2f766e642e7065616b6c6f672e63617073756c652b6a736f6e222c227369676e617475726573223a5b7b226b65796964223a22307862303231376233326333643366393433383161303739616532376161613366336630343537616539353539386534383763366261653434643866306265643964222c22736967223a22584e7161787048536868762f776e665957384c6b716b30736d7774466e6e4d476e4c6b427678344a6b477252594a563741714450756f48485a76352f4d546d5275752f485644645636646a585731356e4144314e43413d3d227d5d7d', NULL),
	(3, 1, '\x809a7e087630a8d9acc0e12ad1d9268d76266905dfbb82e872fff4efdc9e24ee', '\xb38ce3ba81890f670c9b5c51ac4c38f35ab1d58ef085d27fab49fcaad9b0546d', NULL, NULL, '\x8b2a6ccf642048bb1abf70dd3358a81b3a0ba2332de4f540b566664aeaa8cd35');


--
-- Data for Name: event_times; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: events; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.events VALUES
	(1, 1, 0, '\x2cdd89e86bd36c62df4f3dd786ad31ab1e2e9c3576b53647ea826ee3f5c2eda0', '\x7b22626f6479223a7b226f6e5f626568616c665f6f66223a22637573746f6d65722d37222c227072696e636970616c223a22737570706f72742d626f74222c2277726974657273223a5b226167656e74225d7d2c226b696e64223a2272756e5f6f70656e222c226e6f6e6365223a2230783865313063376632623639363961376662313934313331653130366630316330222c2270726576223a22307864663066363138326361633630383039306632663738616431643463323362666134663366656138396361656634663135343730393735363237386234373261222c227265636f72646564223a22323032362d31322d33315430363a32333a31352e3232375a222c2272756e223a22686f73746564222c22736571223a302c22736f75726365223a226c6f63616c222c2276223a317d'),
	(2, 1, 1, '\x05ab8085fa8c6632c0640080b0207785df07f61e65d0ecaf86fe1410d3e8c9a5', '\x7b22626f6479223a7b226964223a2263616c6c2d31222c22696e707574223a7b22636f6d6d69746d656e74223a22307862633933383430373432653735646566343334323635346130646636613030363032366435306530653639323434626430626639363433333934333734646164222c22666f726d223a226279746573227d2c226f7574707574223a7b22636f6d6d69746d656e74223a22307863393263346162346431396437363930366234366261653031623138626164663262336137373632323733333162643264613134343436316139356364396333222c22666f726d223a226279746573227d7d2c226b696e64223a226c6c6d5f63616c6c222c226e6f6e6365223a2230786339303339393066633461323339323135313161616135316438643535653166222c2270726576223a22307832636464383965383662643336633632646634663364643738366164333161623165326539633335373662353336343765613832366565336635633265646130222c227265636f72646564223a22323032362d31322d33315430363a32333a31352e3236365a222c2272756e223a22686f73746564222c22736571223a312c22736f75726365223a226c6f63616c222c2276223a317d'),
	(3, 1, 2, '\xae8cd680cc6191d72e1797cd139fa56eb3e651a7c0de1221a7ff5f35fc29cf12', '\x7b22626f6479223a7b227072696e636970616c223a227465616d2d6c656164227d2c226b696e64223a2268756d616e5f617070726f76616c222c226e6f6e6365223a2230786166393936303033636231626237376164666464343531353764356430653837222c2270726576223a22307830356162383038356661386336363332633036343030383062303230373738356466303766363165363564306563616638366665313431306433653863396135222c227265636f72646564223a22323032362d31322d33315430363a32333a31352e3236365a222c2272756e223a22686f73746564222c22736571223a322c22736f75726365223a226c6f63616c222c2276223a317d'),
	(4, 1, 3, '\x00944201bf4cc60b1851f3a3cfcc4ebe28abc59409b9c37d41f3e3f711c36fa9', '\x7b22626f6479223a7b22636f766572616765223a5b226578706c69636974225d2c227265616473223a5b7b22646967657374223a22626c616b65333a37353863383731376433643530656233303032643863646166643431323834373339313563656466353237363934396566653738333934313632376135366664222c2270617468223a2268747470733a2f2f77696b692e6578616d706c652e636f6d2f726566756e6473222c22736f75726365223a226c6f63616c227d5d7d2c226b696e64223a22726561645f6d616e6966657374222c226e6f6e6365223a2230786233363834313563366161333832363939353335623035316664353437633334222c2270726576223a22307861653863643638306363363139316437326531373937636431333966613536656233653635316137633064653132323161376666356633356663323963663132222c227265636f72646564223a22323032362d31322d33315430363a32333a31352e3236365a222c2272756e223a22686f73746564222c22736571223a332c22736f75726365223a226c6f63616c222c2276223a317d'),
	(5, 1, 4, '\x9e74c2f2977bff73ea99d8b1cd66100769fa46412d1b9a55fd52823dfa4b497e', '\x7b22626f6479223a7b226f6e5f626568616c665f6f66223a22637573746f6d65722d37222c227072696e636970616c223a22737570706f72742d626f74222c22726561645f6d616e6966657374223a22307830303934343230316266346363363062313835316633613363666363346562653238616263353934303962396333376434316633653366373131633336666139222c227375626a656374223a7b22636f6d6d6974223a2261623132636433227d7d2c226b696e64223a22636f6d6d6974222c226e6f6e6365223a2230783164366365653338363730643265303832303764353162333764633235623237222c2270726576223a22307830303934343230316266346363363062313835316633613363666363346562653238616263353934303962396333376434316633653366373131633336666139222c227265636f72646564223a22323032362d31322d33315430363a32333a31352e3236365a222c2272756e223a22686f73746564222c22736571223a342c22736f75726365223a226c6f63616c222c2276223a317d');


--
-- Data for Name: flights; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: forks; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: heads; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: holds; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: hub; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: locks; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: marks; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.marks VALUES
	(1, 1, 4, '\x61623132636433'),
	(1, 7, 4, '\x');


--
-- Data for Name: memberships; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.memberships VALUES
	('\xf04e898c703f102fc16d38134606719da185667ace1c1f7b3ede4d8f646daca8', 0, '\x7b227365656e5f6174223a313739383639383139363638392c2273656e74223a342c2274726f75626c65223a6e756c6c2c22636861696e5f74726f75626c65223a6e756c6c2c2264697361677265656d656e74223a6e756c6c2c22696e636964656e74223a6e756c6c2c226875625f696e74657276616c223a313030302c22696e74657276616c223a6e756c6c7d');


--
-- Data for Name: mirrored; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: reads; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.reads VALUES
	(1, '\xc57c8d6fe8dc744314f620f672b2534a', '\x7b22646967657374223a22626c616b65333a37353863383731376433643530656233303032643863646166643431323834373339313563656466353237363934396566653738333934313632376135366664222c2270617468223a2268747470733a2f2f77696b692e6578616d706c652e636f6d2f726566756e6473222c22736f75726365223a226c6f63616c227d', '\x68747470733a2f2f77696b692e6578616d706c652e636f6d2f726566756e6473', NULL, '\x37353863383731376433643530656233303032643863646166643431323834373339313563656466353237363934396566653738333934313632376135366664', 1, 1798698195252122, 1798698195252122, 1, 1, 1, 1152441752, 32907954, 1);


--
-- Data for Name: registrations; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: retention; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: retention_queue; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: retry_keys; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.retry_keys VALUES
	(1, '\x2263616c6c2d3122', 2);


--
-- Data for Name: runs; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.runs VALUES
	(1, '\x686f73746564', '\x686f73746564', '\x7365616c6564', 5, '\x9e74c2f2977bff73ea99d8b1cd66100769fa46412d1b9a55fd52823dfa4b497e', 5, '\x00944201bf4cc60b1851f3a3cfcc4ebe28abc59409b9c37d41f3e3f711c36fa9', '\x5b226578706c69636974225d', 0, 1798698195226974, 1798698195290363, NULL, NULL, NULL, '\x737570706f72742d626f74', '\x637573746f6d65722d37', NULL, NULL, -572864127);


--
-- Data for Name: salts; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.salts VALUES
	(2, '\x7b22696e707574223a22307834363064643665386533343638343262656366303034353630653437333365343232316562363433643764383663666332363239656161316637663937313361222c226f7574707574223a22307866626635623362363133323531646561336530626466333662333931396433346439396361363436343537323265346237323232613461306437356434356536227d', 874406284);


--
-- Data for Name: secrets; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.secrets VALUES
	('\x6b6579732f3078623032313762333263336433663934333831613037396165323761616133663366303435376165393535393865343837633662616534346438663062656439642e70656d', '\x606463ebc80874394f07decd2a688d879af50862c99eb5852eaea6f66ada3cc133678fc7e5857584f77cbc7743a427ed9524b914497eb44576922fe7871b736eb1cff63b00c7376435c1a52521b759123b98005be1634e81b77c21e2d7da7157ad5715a5b4f3e9c1314398f79dfe769fa432ebe59395d32ac4a363d997271015ac641b33eb8edaf5ffbbe2301b3a49736f921343501da3a1e8524fcf6061e0'),
	('\x73657474696e6773', '\x3e8e8d1325cb64f2e46ac1c4a10bc9c6ff0916b834354e26355404a7bd6aa1359bac2043d05e492924d82449c41b04ffe549363b5aac73365306b3f4da328a8dae23824b0ba4bddc027c23027359fb0eba1d1c466b5783c404839ff60f028b472d647a216ca6e14d911e71d9f3f348913a22fe9254ec57b3450c05bb34c1e44f4e07ae3f053e93a4244c00dfedef77a3c4487f4f13efa9a8062e16407f1116d1ee7c5178fac048df6639b05c9a3633b99908747920799062593523b60516ba220cf421d23b1ece825720aa2741999a71');


--
-- Data for Name: tenants; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: tiles; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.tiles VALUES
	(0, 0, 0, '\xc262b406d43082fc0c6ff1b3f3cff568129835149e4b56ed658fb00e27c6cd0aa5e5e797c9957f2d14aa0a281df1f4237c3e3dce814e7c71a11b5549bad3a6799ec949e67d2aaa727f5aec92e57d5cc2d053cd75855b8b2326d4cf3a5ad312ad15cc6a0c06ca758c8fb37c28d45aad2f1aec1ea1fdf53dd0db63da2b76b7257c');


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.tokens VALUES
	('\x6167656e74', '\xc193c141648514887dc7f5878e818c4717ea49082868ce917fbe41be1ee9b32f', 3, '\x323032362d31322d33315430363a32333a31352e3136395a', NULL, NULL, '\x7b226279746573223a7b22616d6f756e74223a313037333734313832342c227365636f6e6473223a38363430307d2c227265717565737473223a7b22616d6f756e74223a363030302c227365636f6e6473223a36307d7d', NULL),
	('\x617070726f766572', '\xcd9227b1d499b5257354d1e4db4babe2911f013867e891570d24396ca7131b69', 8, '\x323032362d31322d33315430363a32333a31352e3139335a', NULL, NULL, NULL, NULL),
	('\x7365636f6e642d617070726f766572', '\x9f20717c683cae0f4a81829828e524d176c187f86a57a7d40b68cc7005cf2d97', 8, '\x323032362d31322d33315430363a32333a31352e3230355a', NULL, '\x617070726f766572', NULL, NULL);


--
-- Data for Name: unscrubbed; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: via_logs; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.via_logs VALUES
	('\x5990031e09431f3caab820a1dd3736158ad92d1c5df1fb519e32c485281e3817', '\xf04e898c703f102fc16d38134606719da185667ace1c1f7b3ede4d8f646daca8', '\xc1a5587cd1f39a080bfc2795df179b889dd8804d049558c11950322661d06d4e', 0, 31337, 0);


--
-- Data for Name: vias; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--

INSERT INTO hub_df0f6182cac60809.vias VALUES
	('\x5990031e09431f3caab820a1dd3736158ad92d1c5df1fb519e32c485281e3817', 4, '\xec4b37b452e1a94ad48dab7b1cf3767ea1b57beb82d2ba1000b737d38be641a6', 3, 3, '\x7b22687562223a22307866303465383938633730336631303266633136643338313334363036373139646131383536363761636531633166376233656465346438663634366461636138222c2267656e65726174696f6e223a302c2273697a65223a342c22726f6f74223a22307835393262383262656464646464386530663765353735383531396134333936623065336165353062353333306530303233363433326434373762656131386133222c22696e646578223a322c22616e63686f72223a7b22636861696e5f6964223a33313333372c227265676973747279223a22307835663666376161643665356532653964626231313736323061633632333861336533643034373631222c2263726561746f72223a22307866333966643665353161616438386636663463653661623838323732373963666666623932323636222c2267656e65726174696f6e223a302c2273697a65223a332c22726f6f74223a22307838303231653334333161666636313265326536343838626561313435363062616630313337363866383531396337333931613761613961346462346432376131222c2274696d65223a313739383639383230302c2270617468223a5b22307831636532356633343866323462663238336431336263396539353033333364613361623737383635643466343636666166653966303735393632613039376636225d7d7d', '\xf905c1f90267b90264f90261a05d7e7f106648ce9887fedb87d827e99ba0a27bfe6273235ce481630149e41c6da01dcc4de8dec75d7aab85b567b6ccd41ad312451b948a7413f0a142fd40d49347940000000000000000000000000000000000000000a01d6cc4405813b1621478c47885de4031389046b2d63c6201a1715550a25599c4a0e448c0ad25534a01613da2efa8e67afa58fce9e288804d3244392ca147088e15a030e1de6f70cc79ca97761a2b1969038663ac7ff99e856e965862382e7dd9bb65b901000000000100000000000000000000001000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000200000000000000000000100000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000200000001000000000000000000000000000000000000000000000000000000000000000000000000000000000000080000000000000000000000000000000000000000000000004000000000000000000000000000000080088401c9c38082e773846b35f4d880a07c180b5199c5b0a9f99bd1565c1a8f3eb8acfa09ea31e179ace0bb8ae0203e8c88000000000000000084151f2d63a056e81f171bcc55a6ff8345e692c0f86e5b48e01b996cadc001622fb5e363b4218080a00000000000000000000000000000000000000000000000000000000000000000a0e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855f90239b90174f90171a0b91a8b7a7e9d3eab90afd81da3725030742f663c6ed8c26657bf00d842a9f4aaa01689b2a5203afd9ea0a0ca3765e4a538c7176e53eac1f8307a344ffc3c617655a0f9b5595b7d3a549d022a13733feeee589feb2a6d61c3e31ac530dab36ad3e3ec80a0e88d030e22e79c4d75270322c69207bb7686101ff5b361ca43520b7542e1e05ca07178415d9bf8ebfa050b30e83735e11b3f6cc2ca55a2a91f36e672fa1b96b9d0a0182c0f23986d1f7a4f9ad3daa2343ec5741e9cb158576f01e579bf0a8a7dca7d80a04b29efa44ecf50c19b34950cf1d0f05e00568bcc873120fbea9a4e8439de0962a0d0a1bfe5b45d2d863a794f016450a4caca04f3b599e8d1652afca8b752935fd880a0bf9b09e442e044778b354abbadb5ec049d7f5e8b585c3966d476c4fbc9a181d28080a0ee4a738f691e1458d02e4804dc76681581b02690ac1db2e18a63daf8d8f0d7e3a0e5c557a0ce3894afeb44c37f3d24247f67dc76a174d8cacc360c1210eef60a7680b853f851808080808080808080a0cef02d2469d35881dd268353b45295a04bb9051747deeb2c291db78463c4d4868080808080a02fd87c52db8f3596fe485e6977a2eb304db6f286ea594346e2ae8adde2fb21c280b86bf869a020e0c2988d28e6321a360067e43df1ce95540313303f7245cbd5f46c46e576c9b846f8440180a02c8b93316058fec28c9cf0971194247f131a6dd18a101ba86c442d3a2be9afeba0d4085c7accc6805e77e48043ddc1eea5e7848648a6c3f7f446dab34d704b31d2f90118b893f89180808080a040428eda58743a179c34e12df1358642a385a8c1927f7ec2f653b4f1517108da8080a081e0dcb06c0edabf0e6883e0cc4b8d784fc1aa1bb5c0d2828cb91c488101aea7808080a0bb3c5d9b1700f4ee3466647dad3637e0d5a0af5493719ca0311e1d78b1d516bca0c24e98c2e977a376c187f9782f5826e9cca67e2325487ba74276b5bd6402169f80808080b853f851808080808080a0c43152fc6f17ebc98d234c50d9fd28c98e3e5ddf874a1c212dd580ef8e939d8f80808080808080a00d39ae8c301cb3df10cd423383f8a364d65aafeabe7535fa9c1a9767963356bd8080adeca020afa1b8eb1f92cacaf9cc3e55bef301c7e50111a26f265ccd231c7d5502f1f48a8902000000006b35f4d8');


--
-- Data for Name: withdrawn_anchors; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: write_probe; Type: TABLE DATA; Schema: hub_df0f6182cac60809; Owner: -
--



--
-- Data for Name: anchors; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.anchors VALUES
	('\x8303584abb62ff1872854947310af976f79774ee2c017160e552feab26766db7', 7, '\xe89186536d48bc423532b369455b7abfe896b539b4e4d9eb2eddeaa2d62129bb', 1798698203, 2, 11, '\xc3e71a03f0f52e85a9dc5b7cdfdda17f14fe7ebf72f156fff502cc57b991412b', 1798698199582, '\xf905eef90267b90264f90261a0554ad0d9828863e6e82b5d7acbc09b3f748a45e812d871293ac26bd4b2d677c5a01dcc4de8dec75d7aab85b567b6ccd41ad312451b948a7413f0a142fd40d49347940000000000000000000000000000000000000000a0f49a7fff7461ba69bbec55c988a399cf7c8932c00821d97d32268ce069ea71d2a03cb822c85dcf1bcb325beb0bfceeceb5edb15ede1f1ad1e3c572931faeeec5ada069ecb2e0f9a800f898d5a3b446f76cbd66aec7d7193726d16d4022f60d281de7b9010000000001000000000000000000000010000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002000000000000000000001000040000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000012000000010000000000000000000000000000000000000000000000000000000000000000000000000000000000000001000000000000000000000000000000000000000000000000000000000000000000000000000000800b8401c9c38082ed57846b35f4db80a07a046a984840f43e682fa1ecb35e36c1448990144113c922147e4452b215bcba880000000000000000840e2e3435a056e81f171bcc55a6ff8345e692c0f86e5b48e01b996cadc001622fb5e363b4218080a00000000000000000000000000000000000000000000000000000000000000000a0e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855f90239b90174f90171a0b91a8b7a7e9d3eab90afd81da3725030742f663c6ed8c26657bf00d842a9f4aaa01689b2a5203afd9ea0a0ca3765e4a538c7176e53eac1f8307a344ffc3c617655a0f9b5595b7d3a549d022a13733feeee589feb2a6d61c3e31ac530dab36ad3e3ec80a0abb22912100b9d044795ad0774227aeccefd16580175c4f68793a767937b3d84a011d2e39ae19baff6ed30b33f8dde9f31252e30c8dfc1e5c480f2ab91050c979da0cb23949f35d386fae28a109dbd66a7b698b4bfebf3e744f9cb29dd4784af7b3e80a04b29efa44ecf50c19b34950cf1d0f05e00568bcc873120fbea9a4e8439de0962a0d0a1bfe5b45d2d863a794f016450a4caca04f3b599e8d1652afca8b752935fd880a0bf9b09e442e044778b354abbadb5ec049d7f5e8b585c3966d476c4fbc9a181d28080a08a403a7a6796793c91d0dba6c2a564df7aa1f3a1f002f30c2b35e13de2494f57a0e5c557a0ce3894afeb44c37f3d24247f67dc76a174d8cacc360c1210eef60a7680b853f851808080808080808080a0cef02d2469d35881dd268353b45295a04bb9051747deeb2c291db78463c4d4868080808080a06e5e0debfd0538ec5903b74b4e325ee64be48bdb2977c58d91570a041f0e368a80b86bf869a020e0c2988d28e6321a360067e43df1ce95540313303f7245cbd5f46c46e576c9b846f8440180a0ecc4ccdaea9565fdab72dc358eaa5fbff331cd17cd9df627f6a4914a520db63da0d4085c7accc6805e77e48043ddc1eea5e7848648a6c3f7f446dab34d704b31d2f90145b90114f901118080a0f5e0a74263e756d94e6de9f7164f2e1853b0307e1b87f70ee19842d198049efb80a040428eda58743a179c34e12df1358642a385a8c1927f7ec2f653b4f1517108daa0702f5ac6f147bd75ea28088ff412553f507219ae1e9fa7c4951ad089944c681080a051267a1b90c259cc902f61685d83a4134424b370c51c32e3141c44dc32f6cf498080a0006383996bb69820da1ea612d5ba5e748c042b9f61f7ed09e160d358979b7641a0ee63698e1da55d8f85e809860bd856c68cffd6be590fb8fb15dd6c3eaeda0804a0c24e98c2e977a376c187f9782f5826e9cca67e2325487ba74276b5bd6402169fa0f0bbfd1d74bab430bbc58cf816e7328fe3e16ae1a61dd6714b544d7584242372808080adeca03feb6a287742ee9095026a2f4dfe9dae70b30b53f8c17a09bbf2b8861fdbe2468a8901000000006b35f4db');


--
-- Data for Name: appended; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.appended VALUES
	(0, 1798698198),
	(1, 1798698199);


--
-- Data for Name: archive_trouble; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: backup_drafts; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: backups; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: capsules; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.capsules VALUES
	(1, 1, 1),
	(1, 5, 2),
	(2, 1, 4),
	(2, 3, 6);


--
-- Data for Name: entries; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.entries VALUES
	(0, 16, '\x310556314828eed3f445e125dbf65b3a76d556cebb1551708ee60ce4a190dd5d', NULL, NULL, '\x7b227061796c6f6164223a2265794a755957316c496a6f6956456853543164425630465a4945744657564d36494745676247396e49476c75494642766333526e636d5654555577694c434a795a574e76646d567965534936573373695957786e496a6f695a5751794e5455784f534973496e4231596d787059794936496a42345a6a45345a474d334d6d566a597a68684e6d526d596d497a4e5751354e474979596a637a4d544e6d4f5449305a6d4a694e325a69596a5a6d4d7a51324d6a49324d6a63774d32526c4f5446684f475533596d49324d434a395853776963326c6e626d6c755a794936573373695957786e496a6f695a5751794e5455784f534973496e4231596d787059794936496a42344e325577596a4534595755314e6d51314f5455344d5467794e5449324e474d324d474a6b5a6d457a5954466d4e5463344d444533593245345a4442694d6d4a6a596a517a5a474d34597a59335a4467325a4467775a534a395853776964476c745a534936496a49774d6a59744d5449744d7a46554d4459364d6a4d364d5467754e54553157694973496e59694f6a4639222c227061796c6f616454797065223a226170706c69636174696f6e2f766e642e7065616b6c6f672e67656e657369732b6a736f6e222c227369676e617475726573223a5b7b226b65796964223a22307834663533646138616530323937656562626561653637373232626131313765303563653632313832323633303034333432386466323931666165363863613437222c22736967223a226e7a6e6d6b2b30697873647642375a34535065576b763065377a39786d6e74355264734b2f7a6f3345396b72306f54436d657634664470776273705745456c4670492f6258334e78633462646548577a5357435244513d3d227d5d7d', NULL),
	(1, 17, '\xc15d5cd54fb9283693ba95281940ccee5cd9aa8ff88913bb3b59cf0099993d80', NULL, NULL, '\x7b227061796c6f6164223a2265794a6a62335675644349364d5377696147467a6143493665794a735a57466d496a6f69596d78686132557a49697769626d396b5a534936496d746c59324e68617a49314e694a394c434a6f5a57466b496a6f694d4867344d5455344e324a6c596d59324d3246695a545177597a45344f4468684f54526a4d544e694f444e684f4451795a5441315a6a497a5a544d774e444d795a4445334e324e694d44517859574d7a4d7a67774d6a5a6a4969776962334a705a326c75496a6f694d48677a4d5441314e54597a4d5451344d6a686c5a57517a5a6a51304e5755784d6a566b596d59324e57497a595463325a4455314e6d4e6c596d49784e5455784e7a41345a5755324d474e6c4e4745784f54426b5a44566b49697769636d397664434936496a42344f4445314f4464695a574a6d4e6a4e68596d55304d474d784f44673459546b30597a457a596a677a595467304d6d55774e5759794d32557a4d44517a4d6d51784e7a646a596a41304d57466a4d7a4d344d44493259794973496e4a3162694936496e4e3062334a6c5a434973496e4e305958526c496a6f696233426c62694973496e5270625755694f6949794d4449324c5445794c544d78564441324f6a497a4f6a45354c6a41784d566f694c434a32496a6f7866513d3d222c227061796c6f616454797065223a226170706c69636174696f6e2f766e642e7065616b6c6f672e63617073756c652b6a736f6e222c227369676e617475726573223a5b7b226b65796964223a22307834663533646138616530323937656562626561653637373232626131313765303563653632313832323633303034333432386466323931666165363863613437222c22736967223a22766e65307766464975674f4d47356a68382b6c7844304e634848416d72774b3169416f5232765a484f566a32344939426d55656e705a2b34686154747070514375615562554b6f58464452696f4379514f4d764c41413d3d227d5d7d', NULL),
	(2, 17, '\xbd184042cffe09834bc05a82dffa359a2c8a740f9ba2848af3abb1e5b79d3ca5', NULL, NULL, '\x7b227061796c6f6164223a2265794a6a6232357a61584e305a57356a65534936577949776547566a4d6d46694e4468694f444e6c593245355954566a4f4755315a6a646c4d4455774d544e6959325930597a55774d6a4d314e4463314e6a4d785a6a59304e54526d4e544a6a5a5749324d574d774e444d334f5451694c43497765444d324d6a55314f57466a5a54686c59546c6a4d444d785a546b33597a646c597a67344e445269597a6b354e545a694f4451344d6a67314f5749334e6d4668596a51334e546c6c5a44677a5a545a6a4d3249304d574d694c43497765446868597a41334d47566c4f54686d4e5449304d444d775a44526a596a557a5a54566b4d544177595746695a474e695a474e6d5a444d314d4467774d7a56694d574e6d4e6a42694e7a4d7a4d574a6b4d4441775a474d695853776959323931626e51694f6a5573496d56755a47566b58324a35496a6f696247396a595777694c434a6f59584e6f496a7037496d786c595759694f694a69624746725a544d694c434a756232526c496a6f696132566a593246724d6a5532496e3073496d686c595751694f69497765446868597a41334d47566c4f54686d4e5449304d444d775a44526a596a557a5a54566b4d544177595746695a474e695a474e6d5a444d314d4467774d7a56694d574e6d4e6a42694e7a4d7a4d574a6b4d4441775a474d694c434a76636d6c6e615734694f69497765444d784d4455314e6a4d784e4467794f47566c5a444e6d4e4451315a5445794e5752695a6a5931596a4e684e7a5a6b4e54553259325669596a45314e5445334d44686c5a54597759325530595445354d47526b4e5751694c434a77636d56326157393163794936496a42344d6a68685a5467324e6d5a6a4d544533597a4e6c4e7a6b794d5463794e57526a4d574e694f4441344f5442695a444a6d4d575668595756684e6a67325a544669596d45324e446b34593255774e5455315932453059694973496e4a76623351694f694977654746684f4463324f54597a5a6a6b7a4e6d4d315957466a596a5933597a4d354d6a5933593259334d54526d4e5467314e575535596d4a694e4445345a54526d5a47526c4f544131595463305a6a646a595749344e4467694c434a79645734694f694a7a644739795a5751694c434a7a644746305a534936496e4e6c5957786c5a434973496e5270625755694f6949794d4449324c5445794c544d78564441324f6a497a4f6a45354c6a457a4d316f694c434a32496a6f7866513d3d222c227061796c6f616454797065223a226170706c69636174696f6e2f766e642e7065616b6c6f672e63617073756c652b6a736f6e222c227369676e617475726573223a5b7b226b65796964223a22307834663533646138616530323937656562626561653637373232626131313765303563653632313832323633303034333432386466323931666165363863613437222c22736967223a22554e4252417a7342572f714e5264725232436e6c756c4d6b666f6a4339397434305463574857354931582f306a6175717337452b734373353041336b796c37666d6a72316e6c6852726f4675367471716355537144773d3d227d5d7d', NULL),
	(3, 1, '\x5409831d0c61724defeed99f910070d09196d307d70fe74ef762474f490bcb0f', '\xa8fa7d0a28abee8b1be906852c46add59bfef28ac5b4e3287ace32e341c42eef', NULL, NULL, '\xa91733c3f8354776fb93f22d74de32ebb9f5c32dd4bbcd1d6610f39aee820da9'),
	(4, 17, '\x8b5ee1ad36588655130d038e31465b2b5f80898f4969541e1629200bdccedef4', NULL, NULL, '\x7b227061796c6f6164223a2265794a6a62335675644349364d5377696147467a6143493665794a735a57466d496a6f69596d78686132557a49697769626d396b5a534936496d746c59324e68617a49314e694a394c434a6f5a57466b496a6f694d4867334e7a5268596a49325a5468694e6a6469597a45334f44677a4d6a6b314f57566b597a49794d546379597a59774d574a6a4e6d59344e32566b4e44686a5a545a6c595445334d57566c4e6d5a695a5759344d7a56684969776962334a705a326c75496a6f694d48677a4d5441314e54597a4d5451344d6a686c5a57517a5a6a51304e5755784d6a566b596d59324e57497a595463325a4455314e6d4e6c596d49784e5455784e7a41345a5755324d474e6c4e4745784f54426b5a44566b49697769636d397664434936496a42344e7a6330595749794e6d5534596a5933596d4d784e7a67344d7a49354e546c6c5a474d794d6a45334d6d4d324d444669597a5a6d4f44646c5a445134593255325a5745784e7a466c5a545a6d596d566d4f444d3159534973496e4a3162694936496d5268655330794d4449324c5445794c544d784969776963335268644755694f694a76634756754969776964476c745a534936496a49774d6a59744d5449744d7a46554d4459364d6a4d364d546b754d6a497957694973496e59694f6a4639222c227061796c6f616454797065223a226170706c69636174696f6e2f766e642e7065616b6c6f672e63617073756c652b6a736f6e222c227369676e617475726573223a5b7b226b65796964223a22307834663533646138616530323937656562626561653637373232626131313765303563653632313832323633303034333432386466323931666165363863613437222c22736967223a22634b41566e4866316f6879347159304d727950617346456f344764534347702b432f5a49664e4730483865664f5074374c52423852585a6171345a51747a7330744e4e667842524c63315156336d71616334306943513d3d227d5d7d', NULL),
	(5, 16, '\x08325a64beea92b8726077b6ab111f537e24079cc65fc83e36f516612e50e1e3', NULL, NULL, '\x7b227061796c6f6164223a2265794a70626d526c654349364e53776962334a705a326c75496a6f694d48677a4d5441314e54597a4d5451344d6a686c5a57517a5a6a51304e5755784d6a566b596d59324e57497a595463325a4455314e6d4e6c596d49784e5455784e7a41345a5755324d474e6c4e4745784f54426b5a44566b4969776963484a6c646d6c7664584d694f69497765444d784d4455314e6a4d784e4467794f47566c5a444e6d4e4451315a5445794e5752695a6a5931596a4e684e7a5a6b4e54553259325669596a45314e5445334d44686c5a54597759325530595445354d47526b4e5751694c434a795a57467a623234694f694a796233526864476c7662694973496e4a6c593239325a584a35496a706265794a68624763694f694a6c5a4449314e544535496977696348566962476c6a496a6f694d48686d4d54686b597a63795a574e6a4f4745325a475a69596a4d315a446b30596a4a694e7a4d784d3259354d6a526d596d49335a6d4a694e6d597a4e4459794d6a59794e7a417a5a4755354d5745345a546469596a5977496e31644c434a7a615764756157356e496a706265794a68624763694f694a6c5a4449314e544535496977696348566962476c6a496a6f694d4868684f5451774d544d785a544534595463774e54526b597a566c4e4449354f474a684e44497a4d6d526b4d7a4d325957566c59544e6d4d7a56684e32466a5a474e684d5451304f4463324e7a677a4d57526d59574935496e307365794a68624763694f694a746243316b633245744e4451694c434a7764574a7361574d694f69497765445a6d597a6b335a545269596a59774d47526a4f4446694f5455354d44497a5a544533596a56684e446b774d6a56684f5751324f544d7a4d4463794d4751314e5745775a44497a5a474a6b4e44686b5a6a646a4f4441315a6d5a6c4e32566c5a47566b4d6a566c4d546b774e4451354d445178597a49794e7a4d784d32466a4f4441324d44557a596a59334d54526c5a6a55345a544931596a4133596a46694e6a4e6c596a6777595463344f4449785a6a6778595751774e32553259545a6d5a4751784f44677a4e4459785a6a45784f4441314e6a4e6c595455794f57466c4e57466d596d49784e546b794e44526a5a6d4d774d3249334f4759794d4441334d444a6d597a6c685a446c6a4f5755334d44457a4e574a6d596a52695a5467344d575a6a4f4751784f474e6c5a5445324d32526d4f5451355a6d566c4d5755354e3249334f4467354d3245304d4752694d5445314f47566a4e54686c4d545135595745775a57566b597a55354d6a566d4d6a557a5a546c6a5a446c6d59574a6b59545a694e545a6b4f5455784d544578596a4a695932526a4e6d5a684d44517a4d32466c4d54686a5a6d51334f5463315a4755335a544d31596a566c4e5759304e5451354d4459775a6a686d4e6d45794e6a5a6d4f5459795a5441785a545669596a59324f575a6d4d6a45355957557a4f5451775957457a4e7a4a6d5a5441344d6d51314d3255774e6a63354d6d4e68596d45314d574d334e5755335a6a6778596a526d596a4530596a42694e444d304e57526b5a5455304f446c684f47566b4f5745354f4459344f54526a4e6a6778596a51334d44686c4f475931596d59314e54646b4d5445304d545669596a59315a5759304e5449324d5751335a6d466d5a5449334d4449794e6d45355a574532596a686d4d6a67784d446869596a63344e32457a5a5442685a6d45794f44466d4f4751784e4745324e5452684d6d51334e5755325a4445784d475579596a497a5a5745344d7a4669597a4d784e544e6c4e32526b595756684d474e6b4e4445354d7a497959324a6b4d6a557a4f47497759574a685a5445334d7a4d3559574e695957557859324a6d5a474a6b5a4449334e3245784d4459305954677a4d4467314e6a4a6b5a474a6c4d5755325a545a685a6d4e6c4d7a55324e6a526c5a544268597a67355a6a686c4f5755334f4755324e6d4d324d6a6c6b4e6a4130597a6b354f446c685a445a684e47557a596d4d784d444d334d44466a4e6a5a6a59544a6c5a544e6b4e5445794f544e6c4e6a6378596a68685a4449304d7a41314f546b774e5441794d6a4933596d51784d475932596d59785a4441305a6a677a5a44686c5a444a684d7a63305a6a63785a4467794e4451794f57466c4d47566b5a54526d4d7a426b5a5459784e6a41344d7a51324f47526b5a4463794d7a677a4f545935597a5a6c4d57466b4f575579597a41314d4752684e44686b4f444e694f4745785a5451794e546332595441795a4749325a54517a5a4749355a6d526a596a6b79596a55774f44457a4e5467325a5463314d445a6d4e6d593359574577593255355a4451344d4751325a6d46684f444e6d4e6a4a685a544e6d4d474d304e6a67324e446b785a6a4577597a59315a574979596a566a597a45304e7a426b5a6d5a6a4f575133596a41305a44466b4d6a63325a5445314f5751304e7a417959575269597a466b4d5445794e54453559324a694e475577595451795a446735593255314f54453359575932597a41314f4749314f44566c4f444d334e6a55775954426859574e6b4e5468694f57557a5a6a45335a5459335a5755784e44686a4d6a5a68597a59344e6d4e684e546b79596d51344d7a526c4d54413059546469596a49334f544e6a4e7a55774d4451355a446b3159574e6d5a5456684f4463324d7a4e6d5a54566d4e7a566d4f544e6a4f474e6d59574a6a4e544a6c595745345a6d566c4e6a4d355a4441354e4445345a47566a5a4445785a47566a5a544e6c595446684e4455785957526a5957466a4e4749784d5759304e475531596a526d4e7a6b354f5759304e7a6b3559544d794d6d4d784f44597a4d6a45355a6a41305a545268597a686c5a6a5a684f4451314d444a6a4f574668596a63334d6d4669597a49304e6a63355a5751335a4745354d574e6c597a6c6c4d6a4a6a4e4451345a474a6c4d7a5532596d5a694e7a4a6c4d474a694e6a63344d5751784d7a686b597a4d355957566a59575a6b4d4759314d544e685a474d77595749324f5745334e574d345a544d314f574a6c4e4455794d7a6b784d545135596a4d784e7a6b345a5441305a57466a4d44637a4e5445355a6a417a4e7a457a4e44466d4d44597a5a57457a4e544a684d32457a4e324a6c5a474d774f47466d5a6a593459325932597a4a6b5a444d304e6a5a6b4d7a6b315a4445335a574d335a4759345a44566d5a546c6d5a5441304e445179596d4d324e3245785a6d526c4e6a557a5a4759794d574e684d444d30597a466a5a6d4a6d4e7a63354d3259315a4456694e44566a5a475a6a4d3251304d6a4d784e546c6c4d474a6b596d5a6c5a44686b59574d334f4451334f5749354e6d4d35595749314e7a67324d546b354d474a694d6d45324d5451784d6d59325a47566d4e6a59774d54566b4f4467775a4745794f4745794e7a4a6c4d4445344d6d49784d3246684d7a466d4f5445325a475a6a5a4445344f57517859574e6b5932566a596a6c684e5745345a6a6c6d5a54466c5a6a6b7a5a6d45774e5459784e7a45315a5745775a4459794e445268596a4d7a59544e694d544932596d49795a5759304e6a63344e445532597a55304e6a5532595455304d5755334e325a6c4e7a55354d57566a597a4a6c597a67334d4446694f4759324e546c694d6d45794d3259304e5459344e546b7a4d4745304d54566d4d7a4d774d6d46694e6a4131595455324d32466b4e4451354d7a59315a6a466b4e6d466c4e7a4a685a6d497a4e325a694d7a59345a444d344e7a49334d6d4e694e6a55345a544d774d7a426c4d6a51334d54426c4e4755794e5441334d7a426d59325a6b4e5467345a544a694e7a67785a5759775a54686b5954677a4e474a6c5932566c5a4459794d6a646b4f5467794d474d334e7a45324e446c6c4e4463315a574d795a6a51314e474d795a4749774d324d794e6d51774f574a6b4d7a493159545a6b59544d7a5a444a6b597a59314e3251314e6a4e69597a67775a5456684e444d7a4e546b315a544a6b4e44517a4e544e6b597a6c6a4e5749314e7a49324f4449784d54526b4e445a6c4e44566d4d3251304d6a56694e47597959544668596a566d4e4455784d44566b4d545979596a466a4d544d354d5467784f546c6b4d6d517a4f4449314d6a45334d6a5a6c59574e6b4d5459344d4445355a54557a4e4745775a4446684f47553159546b794d32566a4d6d466c4e5449354d6a646b4d7a593459544a6b5a4445334f47566b5a6a686a59546c694d47497a5a54526859574e694f54526a4f44566a4f54637a5a6d557a4e6d453159324d354e444a6d596a51774f446b335954677a596d493059324930596d4a694e5451334e4755354e446c6a596a55795954646c5a5451324d574d304d575a6b4f5446694e6a64695a4459794f5451344f54526d4d6d46695a6d497a597a4a6c4f5459324d7a49794e54686c4d544535595455314d5449354e545a684d6d566b4d6d49304e6a59774d544a685a544532595749314d3251345a5749785a6a6868597a51785a4463344e445a694f44466b59574d7a4d574a694d6d5a6d5a444a6a4f54526d4f54526d5a5455794e544a684e6d4533595745345a475a694d7a55344f575531596a4a6c596a63334d54566b4e4441304d5759355a6d5978597a6b335a575a6959574a694e4459355a6a637a4e325a684e4745784f5445334f44466d4e6d5533596a67304e5745335a444e6a59544d79596d4578597a64685a6a637a4e544e6d5a446b344d324e6b4e54457a4e6a6b775a6d566d5a54466a59574d314e5759344d4745324f44457a4d4755774e54646a5a475978595449354d446b345a474e6a4d3259334e47597a4e6d566a5a475a6d4f444e6b4d4445784e6a6c6d4f446c69595449354d4459314e7a55774f5459334e7a4a6a5a44597a4e6a526c4e474d3259546c6c595759334f4749334d7a426a596d45354d6a5135596a6c6b597a63304e5755354e4745324e6a59794d6a466b4d5445794f544d344e7a426b5a5751774d44457a597a63355a5451344f44633059324d795a5755304e6a64694e7a59775a6a45305a4464695a5445325a4459315a544a6c4f44426d4f47457a4f444d344e47566d4d5463784d575a6d4d6a41784d44526c4f5455304f446c6b5a4759784d446b31596a6b775a444a6b4d546779595759774d3245304e5751305a574a6b593256684e6a566a4e4745774e6d51314d6a557a595459775a4441785a54526b4e57466a5a5449314e574d304d325a694e57457759574e684f5759354d445933596a42684d6d55314e324d334d44417a4d6a4577596a41334f4759344d444669597a4d7a4d445a68596a6b794e5455345a574668597a4668597a51785a44526c4d575177596d5a6a4f5442694d54597a4e4449774f5441304d7a566b4d6a526d597a51334f54526d595751794d47526d596d5a6b4d6a45304d574a6a5a6a4e6b5a6a646c596d5934597a6b32596d4d304e444e684f446c6d4f4467784f4752694e475a6b597a41324f474d345a6a41354e6a45794e7a4a6b595759785a47526d4e7a6b7a597a49354d7a51775a5451324d546b7a5a5463324d32466c5a575a6b4d44426a5a474934496e31644c434a306157316c496a6f694d6a41794e6930784d69307a4d5651774e6a6f794d7a6f784f5334794f544e6149697769646949364d58303d222c227061796c6f616454797065223a226170706c69636174696f6e2f766e642e7065616b6c6f672e6b6579732b6a736f6e222c227369676e617475726573223a5b7b226b65796964223a22307830663031343838656264636466353366386133393163626239653839326664643232396533313534343836366461353736343466353765633765366337303035222c22736967223a227237626f6f746b2f59694335706b444d5a78367a366153626e54486b464c645a52725268635a7779366f50526268575679364d4e3755765558704c5953564347537148666734504f696a6d42646f4c745948476c42773d3d227d2c7b226b65796964223a22307834663533646138616530323937656562626561653637373232626131313765303563653632313832323633303034333432386466323931666165363863613437222c22736967223a22635164576f6958654e79786b44435a39596558426d4554664774386d6b797978534c6364584a6c53652f6731595638542b38595477337851433958652f2b5465383541774b2b4b37727a42534d3575753154567044413d3d227d2c7b226b65796964223a22307839343631393963383164653336306438616538303363366164613762383130303066636563636139363365646464303763376233653730653739393930653731222c22736967223a2266422f66715a6e506d385779586b41384b4f5436446c664851486930416b497533773163456a453570414572327a4e6136484d7335364f456d64747a7a6930385634456b626b54492f7a594c6b437472546138536c4b42466c385132592f6b415469633454504e32384554656679507042655633643739445443524530716c68305877624f335378614c7a4d346334356c677a39613833585a345670374b5031356a795248647078524752616b756133327638353373474338666a7555734b53584c6d703676756c674b506a4f4a4474316848434179396257656648544b47366f2b51725a4575786b6c532b46313479727569336b436a4e7955504b33664a67716d576941744b45724973366457626e6e366e4d654f704a4f56756c63527973632b4b4a726354345066316452777a4749714f2f52506c4669365a75533358674f565a77415374363454314462704d6f42456a3470383157504970713654456c674f3872373177307741465943692f527a6673696534507a616c75774738537538484d642f6e77694a5143753968693477513956396e3350594e4179734b487a436c46325261464749715049344e79314f5168672b544c585572414e496e414d4f50334d71347452364e5934522b4a506b6e5a476f5454344a6149346b2f5a4b4f2f2f724c53314649566e4c7a3342526443765376724d6858794b2f5a684e717557706374627878706d445478656a376a51342f4464346a45564f316163413967564866764757505a484e46546c4b3638554f612b68774e523665716c704e766151354653377457396b6f556c6e5976486d4d4d6132533933764250694f6e62544e6c4771345662356d6f57704e417635413967656456454b7a50515341344f56573346347072754a587a70424664634742772b734b3378415951754d2b6c53322f336a4265536e6c5a68684e38653776734a64347365524162366d5441794e4978465933564b796f462b326872646961703535454a6b4d5249302b616e4876533861717648645a73732b635454315233364f74496568467a7268687734546b53424867732b58567a7537565849512b386451486731352b37584a7066523058394e77663637566233716c6f784d6e3976626f397077394b564d655669495a445169595778673032497947445a4c484d4b523677776e6943746c43704f723253794837386a6541396c675a73535369717a383242566a4b576b5a4f6c6b6532557135416c4d45685a5976654e3436796a4f4455322f61595865413642484e36526f38385172305a786c47526c6562554e797251376b4e316b556f5a713851435559467a326f744e67537337516671664564774f79357450736c2f475967614d4b466c4e464136456a47485735346f7a784b344862724f366e7a6a647a2f6a5a463743555367677049416a486e634342484832623934446d697979673735376d5839524d546730662b36746c71352f62426f30446a4f75614f6f6e63697a31706839584548763431326f62397962526c6877494e512b6c4c436f57435738504f65694b775748756f306e4d6b54454e446432356c522b6a554e384356415342766372486a5950466b4d6938633170386e715946687071392b52414b4d583547386f39704657322b6d4948682b42382b73397245395869364f4d6a2f557a3773625837576f38576a4373674249655770764e7255506a5a56567142552f3144724373696e307a7848427a44765a59714256594a66384b5a45416a6676485254654649336c49345a6c38554c576c79616d4c72494178697477587333546d4f7973787946677a374a5878754b6964446b6663504b58646971766659744662413373734743416f5235467558495971615367676f4543374b6e4e62704e596943306f2f486b71774b4f31346b656735742b4d2f61684c4e72772b69694b43474459506359442f4e65724f502f4543747335325a613866797774544464334c7846384e6b656e4547777750534c4947336a69596f44782f574a4a532b4d613159457a4c4872626e765352614d743274322f6b58536264475251374f4d746f32626e6649756a574c6c6e44484c6937557330786d715961547142324831643757655059396f655434386c306170647637717a2f412b585637703233464932756c7a45593565794c59372f4e6f4d4c744f55794577355275794161463443502b5162676166306d5a572f764238374a37596559706d706e504f2f6445484e4f5848496c4e73714f71382b76716f6742656e634a7672522b5a53797278487561622b62417131305a666b434532374166502f3431654e62572f7868594a474a6b4f726242354949515075444c34585a4a5a4a30733748576165774c6b2b4c697833336d312f534d6b743375706e50546177477a534c546a2b315668546b464c6a63336f4a3672654b4363635a764a6a31544c457a4c396c6d44676c3534762f6b36554171736e775248684e6b6a68486a6775787a6a636e63306f494476736a6f4936356b57524b444d464e33467854686132432b4b4a556278376d4c63412b4f487a2f31464c445432485267477a49423459623265565630597973683657356e50653268546a706d3530537a692f706567613879576b772b6f557643687135697246645567794b5848366e4f596536624e4b61614b4573307376746573397a4346446c316868506e773143366a44656437395233466a62514c3262502b573537347a482b73393735495a704e5645435047756b384f7135785a6e4a7061497347797043415951304357796b425270564b756d35706a6b4268384c413467666f36387a2b6b65354c3172624c78527547494b4962644b6e50664c52717634635231474d6a704b73592b6f682f434f2b436c6f766778644c474e7576373734584a467a7a654f6e317a58666f467338467847413148376437365a352f5178665146634d2b67664848555370523934706b676b6d41554e672f756f48384937656c636730794b4c507a4339784e58515a37426d342b5078774f614667445954687a43444a4c784c6e4a4c2b423866675945486f774a374861343932774556766d6c4f307a3630494d4a3669512f76665565427744366f4a2f503246774555494776567a3368476d5a5148507736493661706776344d4b705068537a7138464859766f56596679664639764f465564636a524974594144657468396931363646573172787067356e566c575449384657384d7a415151346b763168437a6c42354b306457332f644c6c6b6b653243584a765375664e2f596671703453486d647a3374504c3067313655484f374d484c77694959792f48443530564a4559734143415846754948484e4758616c7667397167376a6a622f6a6844527a796531574a7979476d44642f6e2b7a546d7a6d35696e614b356f37687959742f50346d6b436d624462783177676264627169773145554a65754e736b7634797571654847544e4c6a35517a655a67577753754b777534346d736d5258715939614858642b58724977616e7038384939314d54462f30666e722b63506379332f4e6d6a785a376867632f507579424172695758625576732f3848386a7867674b6538306478586f6e6b472b6d4634514e2f3958387a2f624d465579307237716e4b6d6e4e6e4a7477786d706462766b6c6137412f6a414d7662334b7561424d4a65736146304a6c766a7531346f5145797178597568463043546f6b7443364230387a787a324c49342f66544f6c37444e6f587a32663367346767756b766b6f5057646b5939636b6e6357335a4d3551446d6b6d43643531663257582f3132613157715a483449707353314e4258786a4b7964754468796f7a5364532b56594e4732363343333869494b52434479503334304b5763336861514a466a4b3251425377735558537756535373424950504933685839697265424b334a374c354772466f63423445474e7336767046315159515571472b32724e35736b36436f382f7549356239614f6c43766c6945712f7377387956784d6f6872546d58646f415a58464f4e436f4746384f336f6849466b655675322b5a6a5678395a6a4d73625649665370793273623250656754554a6e424e5332776b65665432744a626157644365532b6a6f5a63386d7830656d336d7368664c76783148317273486558347861694a45757259695779575552782f376f767a43717953684b646738647a3654564555736a786e62753051732f53305269784e746d573662792f74466f323872394338464c736f31434e36556f53527a646e7262356d7a4e6c50675a4b45734c54354d5647614c6a49365470616172466867715045395257486d4268597168717262417873336133526b694a6b464762484b4e6b35576472754d644c7a5a536f61537173376e4d342b6f4141414141414141414141414141414141414141414141414141414141414130674c546b3d227d5d7d', NULL),
	(6, 17, '\xaaad89852cedeee17d86f7e7ea8ade6600620afde3fe81aef91aacb15c420a1c', NULL, NULL, '\x7b227061796c6f6164223a2265794a6a6232357a61584e305a57356a6553493657794977654441324e6a67784e6d4d7a4e7a67314e44517a4e6a46685a474532597a566b4f4446694e7a49324e5456685a6d566d593251784d544e685a6d45314e6d557a4f4467334e5759334e47526a596a6b795a446730595463694c434977654451354d324d314e6d4e695a446377593245795a444d34595467305a6a55324d574d305a546b324f57597a4e7a4e6d5957526c596a63304e4449354e5759314d44517a4d6a4d34595467315a544e6d5a4751774e5451695853776959323931626e51694f6a4d73496d6868633267694f6e7369624756685a694936496d4a735957746c4d794973496d35765a4755694f694a725a574e6a595773794e54596966537769614756685a434936496a42344e446b7a597a553259324a6b4e7a426a59544a6b4d7a68684f44526d4e545978597a526c4f5459355a6a4d334d325a685a4756694e7a51304d6a6b315a6a55774e444d794d7a68684f44566c4d325a6b5a4441314e434973496d39796157647062694936496a42344d7a45774e5455324d7a45304f4449345a57566b4d3259304e44566c4d5449315a474a6d4e6a56694d3245334e6d51314e545a6a5a574a694d5455314d5463774f47566c4e6a426a5a5452684d546b775a4751315a434973496e42795a585a706233567a496a6f694d4867784d44497a5a6d5535597a55334e6a63354e6d59794d3251794f5755304f5467354f4759304f444d354f546379595451314e5459354e6a566a4e44566b4e44557a4e4442694d4755794e4463355a575a6a4f54493449697769636d397664434936496a42344f5459304e47566c4f4463354f574d794e5467784d5468694d57466b4e7a67325a574d344d5463354f4745354e44457a4d3249344d6a52695932526d4d6d4979595467314f5467345a4759774e7a4e6a4d3249355a694973496e4a3162694936496d5268655330794d4449324c5445794c544d784969776963335268644755694f694a76634756754969776964476c745a534936496a49774d6a59744d5449744d7a46554d4459364d6a4d364d546b754d7a673157694973496e59694f6a4639222c227061796c6f616454797065223a226170706c69636174696f6e2f766e642e7065616b6c6f672e63617073756c652b6a736f6e222c227369676e617475726573223a5b7b226b65796964223a22307830663031343838656264636466353366386133393163626239653839326664643232396533313534343836366461353736343466353765633765366337303035222c22736967223a2246776b2f662b4d7931504c67514d6252464c4f32557a2f364e31516579726e63787247775a54456e4c53566a457432483377594d6369454c7430583539766d675359454d57754c78735146463953596b73644b5644513d3d227d2c7b226b65796964223a22307839343631393963383164653336306438616538303363366164613762383130303066636563636139363365646464303763376233653730653739393930653731222c22736967223a2235317532624a6845737232694156334a773278786a536c6f36486c7175466f4453772f42446c544c33663442447a6b544b68466c5243636a47626e5061444663682b63776d6f6a6f5355706b336c61795953637775367564454671716f4473666b7872596a384f4345475336305074594a4a346558564d596e4541696976656f745a556d3044552f432b35746a6c65753063527165585a6a79546c51624b38354f724f652b72666932424e75674d58674c53333739705a4574774a2f394e646c526e734b347143463062582f7364766d417a575a336c2b342f2f3555717631714748334739796d6f767837736447725833503355775976676f51624c5a46307147367a6d6141516155454c595443774d34546d48576c323178694c74624c7a4945643048446243316d34506a597a504b784d4534487070357a486838336f71534a5042424d3057533469624138336f6365783452425767614a4b4f2b30445278386559414c6c366234525a6e4f4b6f394e78726f596c5a32386b7130434b42344f34557947316a7376577776564b52416d665939707a7672676951733064704739653154754375744c3975582f6a2f6c5365496d7668564e45684e72335039374f397769736338782f4b6373764d6c33615337744a4179794c37655970784856425659426637425a34636f734277714d52664575784347776d72456b48732b54674271655757454a51626330553146647530476d49785758345078484235744a6c414c4e546553717a4c3852436143727073474c753246794d6c5341532b59635a427154774e4133666d7479657169694c797a376b495461654f365545786e4a3270335065714954716731466f4f674c3137744c3250547057505a71594f596f336d44335a782b5a3932775732736c5844434965337474732f5771426834364d336b79424769532b586c4146516b2b48376a7168454642435053494974325143766b65524d64573969713545734e626463714d787165486f747178694e59454b6838546b7873424341454d45434e6f387735555833706b595044534f7a79454f30594b46377a73314c4857626f6d4b4d4a342b566f7167577046357972434f7a414638326b7150435a6251653266427763356a4d745a456b3033773079347456636a527a2b5451767955366e443076577a5377704b594d332b6d635448762f304c456e66573558365a7437557277506b2b6433772f734d68576641714b367239397972386758536c345a75763966484868634f38315979566438434b31544a3948797470654f6e755243696d647174686d356a4c792b6a436c434a455766734f6563625968797151665748426947355a514577554e4f6b4d2b634a624b637962444b56384b314b526a762b4e735755626a444c4e4e6457664b67646457496f7968484b5244346e44693465704a332b706e506e304b71712f326e766169746246586b723433784b564b6f52655957444e6b68573541484f535871554f664a54306d5553714654424d2b692f717570556431626f6135644e66752b44355a444d7073647472412b4b35765a37747270394d376773393570322b6b5338395a75536270363435576f6848597573417149732b3875307848367757447246503465394a2b6a315057597239596a464b4549366374796f6c756e532b726f4d51666d6f4459684562774672767a54585a4468745a752f6d78424a5867654861474672416555325350456a2f4e3656724a376d4a4c6c566c4536526b6e6c63696d316e523544534f545250314263735547774d6b666d757256366c6e72753232534d506573677352536a535068744d38556232575351456f416a31346d792f592b5250377356453659597538662b45615543714d55545150416858706a63697642737372326833636d36653574437a73717946335a634a4161777a4a57656e736f64623430464135766a4f2f6d325455335a556252616e704748436e763852667662344e5363636442795955434d6d705850666c6d4a346748354a79733142384a5975632f5a6776314a476e6e49434f617874656438553463474572745145397a386c456b6134376f594c42555036357153684e2f4e66365156344e4b4f3245684c46656f32344c6d5661425344426f33476a754c5062375034394d797476594a42714c7674446d6a7966545658494f78772b4a62633651342f4948304c55496c42306d6872683630435a536b74587037414446712f412f7149303339446f426e6a4d33336f6b546b61587050496233444144346f3232715066424e4f75614330793938624c624b704255753943734b574c4e48744d7854473464746a654d65784767742f7874537570535462316946305a30646633496f575a333667376b4d544e54724341374f324d732f52626852524b487a634b4668675374386433524277444e52782f7738654b577563613151616a4a7043686850736e584c76346f724c396e566e4570614b674e4f555857396961497472346e596a547a386a37616c71615050714f584d6e584c436b743836597157415573736e724c7365496d706d4b4d6d5669515975424c686f51547737465a374e33366b616761725351766a47534970453176664b6f7062425671754969716b386f50737567426b6d53326c51793552344b70386e74355459776e324f344657686b712f742f466c324f4958397846444a614e76506f3846714868615336697a7071677130462f4176556445436a6f3167377a556d5253656e655751536862667856624e35686e4c497444557a31586b785031623759754c6f397048674b7533324c69306e6e4770687753424347676a725563304e4b73696953476531452f38654f37504c51544e776a6c3766517147584c4737535844442f375a4a4751412b506c30684c4250467972334631455771526d5a655a47446945725a7a444963437930776c534348664a62506c4e5267726c314e453057384759744f776d615a745352507569635a5635334e674558486b544f5744794d666e3852467076356152507177747269746473747030697a6b714e50515a45652b676a64415553433863784f4669676a374b35316d36385276327a4735686d74626b706c557670333466572f7231743778366b7130394b6d734b4338356858316d325772483230356f71566f662f576d367772755a4150714f717471516c345269505349474f4a39505a6d626f6f436d4f382b4767716b4f4d61386f5968354d544d495974493463424346756a3039486f5a68786134754b654c662f3931775679517142424a5233674c6a614970535a4b4a443145414b5373506e31745034526f784b6b4c6a5735677830764f4d46632f7658727a61533930312b6e62423130544e794d793875796133566d79375337766e526c51304c494244796b35424c7058313273415a667347523637333374654c704557774d686b2f454253532b314171766c6370526b45567034386751326455564e695748587164522b2f42634d653778385351423579373957306a2b634e426d6a377a4466577935774170444c75647757664f6844577337676f584a356e5456474a2b30795652542f516d3073483846414e62363977774c3130664c3656554c44685731534a6b3469506b7050563448584e2f2b4b66357a687350436a5a4c532f6b774e75375a2b53514652643952442f3259586e61396a795759344b6e6678757157657572466f706b5a55457249754a34464445366e784d7276516b574368554c6c635351337846636e746c64414e327a754d6a6747534236617142306f516556762f654c3169735357654e777357776e4967616c45536566663137714f4e41736b706f4d3445494667686c5a65394c52375952454e3154687556552f773659304a6e74494652764c334d6a704271686e694d6d316e437a4253734b4b734d56424c463776307979762b4b43326632346e4c70425546316b655535676c7474306d2b4a68317a4c34426a71587744597a46355a746932612f536d754c6d754c77726a55694651773151747050577757756f44326b2f37644a2b466a4648435a4841777843302b72396e445047766879702b4d4a694945702b67514e55395044712f4e302f753449577a416b2b52717042534b584f525650595430336a474a6951753752696b7a5577714253614f683935353552644f6d7432686b553753797077777a78487a7165723459555277763364746862753262685955466666667177487168554e4d62585053396742385a58704438714a6432387654396952464642562f646c566e53704873686a78544a6475456659674f4c6d647564482b46693575696f36536d764e62703866635a49695570514631706358563370624b3532397a653675774e4654704e59344f4e724d624d3441454a477a424d546d7874626e4f676f626e543167414141414141414141414141414141414141414141414142496b4c7a343d227d5d7d', NULL);


--
-- Data for Name: event_times; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: events; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.events VALUES
	(1, 1, 0, '\x81587bebf63abe40c1888a94c13b83a842e05f23e30432d177cb041ac338026c', '\x7b22626f6479223a7b226f6e5f626568616c665f6f66223a22637573746f6d65722d37222c227072696e636970616c223a22737570706f72742d626f74222c2277726974657273223a5b226167656e74225d7d2c226b696e64223a2272756e5f6f70656e222c226e6f6e6365223a2230783335653865323762343364373632366139616239386263316433393032623033222c2270726576223a22307833313035353633313438323865656433663434356531323564626636356233613736643535366365626231353531373038656536306365346131393064643564222c227265636f72646564223a22323032362d31322d33315430363a32333a31392e3031315a222c2272756e223a2273746f726564222c22736571223a302c22736f75726365223a226c6f63616c222c2276223a317d'),
	(2, 1, 1, '\xec2ab48b83eca9a5c8e5f7e05013bcf4c50235475631f6454f52ceb61c043794', '\x7b22626f6479223a7b226964223a2263616c6c2d31222c22696e707574223a7b22636f6d6d69746d656e74223a22307836633738663335353265336461386333666239333465326137363932373433613737343861623634356336613131346536616231383864333162633138363861222c22666f726d223a226279746573227d2c226f7574707574223a7b22636f6d6d69746d656e74223a22307836656331663566396231643834333239316466653630316431663266363163326164363736663361363865613039336633333766363661376131653138393962222c22666f726d223a226279746573227d7d2c226b696e64223a226c6c6d5f63616c6c222c226e6f6e6365223a2230783661396532343266323065383035353431303437343137316537393665313765222c2270726576223a22307838313538376265626636336162653430633138383861393463313362383361383432653035663233653330343332643137376362303431616333333830323663222c227265636f72646564223a22323032362d31322d33315430363a32333a31392e3039345a222c2272756e223a2273746f726564222c22736571223a312c22736f75726365223a226c6f63616c222c2276223a317d'),
	(3, 1, 2, '\x966a41d5630afc07d70bce52bec573a51ee3daf7769c476c42ab3d4cc0cb0a9d', '\x7b22626f6479223a7b227072696e636970616c223a227465616d2d6c656164227d2c226b696e64223a2268756d616e5f617070726f76616c222c226e6f6e6365223a2230786232636261343736356163616165623439353562616431356330373061373436222c2270726576223a22307865633261623438623833656361396135633865356637653035303133626366346335303233353437353633316636343534663532636562363163303433373934222c227265636f72646564223a22323032362d31322d33315430363a32333a31392e3039345a222c2272756e223a2273746f726564222c22736571223a322c22736f75726365223a226c6f63616c222c2276223a317d'),
	(4, 1, 3, '\x3b7867c6c7339f23873088f9669b767cd40e61a42f2769a001717959c1c3d4f1', '\x7b22626f6479223a7b22636f766572616765223a5b226578706c69636974225d2c227265616473223a5b7b22646967657374223a22626c616b65333a37353863383731376433643530656233303032643863646166643431323834373339313563656466353237363934396566653738333934313632376135366664222c2270617468223a2268747470733a2f2f77696b692e6578616d706c652e636f6d2f726566756e6473222c22736f75726365223a226c6f63616c227d5d7d2c226b696e64223a22726561645f6d616e6966657374222c226e6f6e6365223a2230783261386436303263666163626637633863333037396230663862313864613966222c2270726576223a22307839363661343164353633306166633037643730626365353262656335373361353165653364616637373639633437366334326162336434636330636230613964222c227265636f72646564223a22323032362d31322d33315430363a32333a31392e3039345a222c2272756e223a2273746f726564222c22736571223a332c22736f75726365223a226c6f63616c222c2276223a317d'),
	(5, 1, 4, '\x8ac070ee98f524030d4cb53e5d100aabdcbdcfd3508035b1cf60b7331bd000dc', '\x7b22626f6479223a7b226f6e5f626568616c665f6f66223a22637573746f6d65722d37222c227072696e636970616c223a22737570706f72742d626f74222c22726561645f6d616e6966657374223a22307833623738363763366337333339663233383733303838663936363962373637636434306536316134326632373639613030313731373935396331633364346631222c227375626a656374223a7b22636f6d6d6974223a2261623132636433227d7d2c226b696e64223a22636f6d6d6974222c226e6f6e6365223a2230783164373830316366306238383933393532643033663239326633383133363134222c2270726576223a22307833623738363763366337333339663233383733303838663936363962373637636434306536316134326632373639613030313731373935396331633364346631222c227265636f72646564223a22323032362d31322d33315430363a32333a31392e3039345a222c2272756e223a2273746f726564222c22736571223a342c22736f75726365223a226c6f63616c222c2276223a317d'),
	(6, 2, 0, '\x774ab26e8b67bc178832959edc22172c601bc6f87ed48ce6ea171ee6fbef835a', '\x7b22626f6479223a7b7d2c226b696e64223a2272756e5f6f70656e222c226e6f6e6365223a2230783361313363356138383635623061306463623032323734356431626332636464222c2270726576223a22307833313035353633313438323865656433663434356531323564626636356233613736643535366365626231353531373038656536306365346131393064643564222c227265636f72646564223a22323032362d31322d33315430363a32333a31392e3232325a222c2272756e223a226461792d323032362d31322d3331222c22736571223a302c22736f75726365223a226c6f63616c222c2276223a317d'),
	(7, 2, 1, '\x066816c378544361ada6c5d81b72655afefcd113afa56e38875f74dcb92d84a7', '\x7b22626f6479223a7b22686f6c64223a312c2272756e223a2273746f726564227d2c226b696e64223a227065616b6c6f675f686f6c64222c226e6f6e6365223a2230786339323939363133336337356536353536626666323630623233313537646134222c2270726576223a22307837373461623236653862363762633137383833323935396564633232313732633630316263366638376564343863653665613137316565366662656638333561222c227265636f72646564223a22323032362d31322d33315430363a32333a31392e3232325a222c2272756e223a226461792d323032362d31322d3331222c22736571223a312c22736f75726365223a226c6f63616c222c2276223a317d'),
	(8, 2, 2, '\x493c56cbd70ca2d38a84f561c4e969f373fadeb744295f5043238a85e3fdd054', '\x7b22626f6479223a7b22706572696f645f7365636f6e6473223a333135333630303030307d2c226b696e64223a227065616b6c6f675f726574656e74696f6e222c226e6f6e6365223a2230786163643066613864326333653961396335313739616466303863363466653031222c2270726576223a22307830363638313663333738353434333631616461366335643831623732363535616665666364313133616661353665333838373566373464636239326438346137222c227265636f72646564223a22323032362d31322d33315430363a32333a31392e3236355a222c2272756e223a226461792d323032362d31322d3331222c22736571223a322c22736f75726365223a226c6f63616c222c2276223a317d');


--
-- Data for Name: flights; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.flights VALUES
	(31337, 1, '\xf39fd6e51aad88f6f4ce6ab8827279cfffb92266', 9, 1798698198847, 135522939440700, 1, '\x56f71975106f68257eab13126146689648b9c88bba0403a7681358d51a194a8a', '\x7b2273656e646572223a22307866333966643665353161616438386636663463653661623838323732373963666666623932323636222c226e6f6e6365223a392c22617474656d707473223a5b22307863353865393561626662326465643535373839313434613735376237343164353832613963373436663661316433636130393131633336393137303964323834225d2c226a6f62223a7b2243616c6c223a7b22746f223a22307835663666376161643665356532653964626231313736323061633632333861336533643034373631222c2264617461223a223078303162666164613233313035353633313438323865656433663434356531323564626636356233613736643535366365626231353531373038656536306365346131393064643564303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030306633396664366535316161643838663666346365366162383832373237396366666662393232363630303030303030303030303030303030303030303030303066333966643665353161616438386636663463653661623838323732373963666666623932323636227d7d2c22726177223a22307830326638663238323761363930393834336239616361303038343630393662303634383330323038363239343566366637616164366535653265396462623131373632306163363233386133653364303437363138306238383430316266616461323331303535363331343832386565643366343435653132356462663635623361373664353536636562623135353137303865653630636534613139306464356430303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030663339666436653531616164383866366634636536616238383237323739636666666239323236363030303030303030303030303030303030303030303030306633396664366535316161643838663666346365366162383832373237396366666662393232363663303031613039373965653266613166336431323136326637386164613533363666333234663864613238383361656662633464316463386435663161366633656536376463613031313863353234363564303162313636313561623838363062636463653635373231356232373233333937333434363437633261663032663063353065613765222c22676173223a3133333231382c2266656573223a7b22636170223a313632303438383239322c22746970223a313030303030303030307d2c227265736572766564223a3231353837383230393238333635362c22737461727465645f6174223a313739383639383139383732312c2273656e745f6174223a313739383639383139383732312c22706f6f6c65645f6174223a313739383639383139383732312c22756e646572707269636564223a66616c73652c227061737365645f6174223a6e756c6c2c22656e64696e67223a7b226174223a313739383639383139383834372c22636f7374223a3133353532323933393434303730302c2270616964223a747275652c226d696e6564223a22307863353865393561626662326465643535373839313434613735376237343164353832613963373436663661316433636130393131633336393137303964323834227d7d'),
	(31337, 0, '\xf39fd6e51aad88f6f4ce6ab8827279cfffb92266', 10, 1798698199582, 75214115665155, 1, '\x7ba1e73a68e56656cde825259f1c1a1efe66e17ef1c00ed032d98b09b2eafc4e', '\x7b2273656e646572223a22307866333966643665353161616438386636663463653661623838323732373963666666623932323636222c226e6f6e6365223a31302c22617474656d707473223a5b22307866663862326535653236663231303839613262303263376238623262313166633963646466303433376230323562653337663832396239303264386366316565225d2c226a6f62223a7b22416e63686f72223a7b226c6f675f6964223a22307838333033353834616262363266663138373238353439343733313061663937366637393737346565326330313731363065353532666561623236373636646237222c2266726f6d223a7b2273697a65223a312c22726f6f74223a22307862663131393137633539623335373131623938303562326136326138373162333832343166366161626664396234393662376565306237363561663263376332227d2c22746f223a7b2273697a65223a372c22726f6f74223a22307865383931383635333664343862633432333533326233363934353562376162666538393662353339623465346439656232656464656161326436323132396262227d2c2270726f6f66223a5b22307863616437613734366639643139386665663530653464346635303831353835386164623861363530373134306332326135313766353839333330303634623435222c22307833363439333765336238303637343863623836376136393930393839616432303739346161386636353137633437623137386261326438366233663161336536222c22307836373632333165386365356433363935623831646561353763313862363264303134343563636164343834363661353834393765633766653835653061343366225d7d7d2c22726177223a223078303266393031373338323761363930613834336239616361303038343562666266633038383330313238616339343566366637616164366535653265396462623131373632306163363233386133653364303437363138306239303130346565643936313538383330333538346162623632666631383732383534393437333130616639373666373937373465653263303137313630653535326665616232363736366462373030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303765383931383635333664343862633432333533326233363934353562376162666538393662353339623465346439656232656464656161326436323132396262303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303038303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303030303363616437613734366639643139386665663530653464346635303831353835386164623861363530373134306332326135313766353839333330303634623435333634393337653362383036373438636238363761363939303938396164323037393461613866363531376334376231373862613264383662336631613365363637363233316538636535643336393562383164656135376331386236326430313434356363616434383436366135383439376563376665383565306134336663303031613036333031383963316135623161626435316537303332383861366135306236333762386232386635316662313730343565316230663038656364616135623033613033353066613535373064363838333365386438623238376266653763306362626166303431366161383564656533316432326562323335666362646136303433222c22676173223a37353934382c2266656573223a7b22636170223a313534333234303731322c22746970223a313030303030303030307d2c227265736572766564223a3131373230363034353539343937362c22737461727465645f6174223a313739383639383139393433342c2273656e745f6174223a313739383639383139393433342c22706f6f6c65645f6174223a313739383639383139393433342c22756e646572707269636564223a66616c73652c227061737365645f6174223a6e756c6c2c22656e64696e67223a7b226174223a313739383639383139393538322c22636f7374223a37353231343131353636353135352c2270616964223a747275652c226d696e6564223a22307866663862326535653236663231303839613262303263376238623262313166633963646466303433376230323562653337663832396239303264386366316565227d7d');


--
-- Data for Name: forks; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: heads; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: holds; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.holds VALUES
	(1, '\x73746f726564', NULL, NULL, 1798698199222881, NULL, 2, 1);


--
-- Data for Name: hub; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: locks; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.locks VALUES
	('\x61646d696e2d3331333337', '\x', 1, 1798698198713, 1798698198713),
	('\x616e63686f7265722d3331333337', '\x', 3, 1798698199839, 1798698199839);


--
-- Data for Name: marks; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.marks VALUES
	(1, 1, 4, '\x61623132636433'),
	(1, 7, 4, '\x');


--
-- Data for Name: memberships; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: mirrored; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: reads; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.reads VALUES
	(1, '\xc57c8d6fe8dc744314f620f672b2534a', '\x7b22646967657374223a22626c616b65333a37353863383731376433643530656233303032643863646166643431323834373339313563656466353237363934396566653738333934313632376135366664222c2270617468223a2268747470733a2f2f77696b692e6578616d706c652e636f6d2f726566756e6473222c22736f75726365223a226c6f63616c227d', '\x68747470733a2f2f77696b692e6578616d706c652e636f6d2f726566756e6473', NULL, '\x37353863383731376433643530656233303032643863646166643431323834373339313563656466353237363934396566653738333934313632376135366664', 1, 1798698199066217, 1798698199066217, 1, 1, 1, -811004788, -1629998565, 1);


--
-- Data for Name: registrations; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.registrations VALUES
	('\x8303584abb62ff1872854947310af976f79774ee2c017160e552feab26766db7', 31337, '\x5f6f7aad6e5e2e9dbb117620ac6238a3e3d04761', '\xf39fd6e51aad88f6f4ce6ab8827279cfffb92266', 0, 1, 7, 1798698199416, '\x7b2274726965645f6174223a313739383639383139393834382c227365656e5f6174223a313739383639383139393835322c226f6e6c795f6c6f6f6b6564223a747275652c2273746f70223a6e756c6c2c2273746f707065645f6174223a302c22666f726b223a6e756c6c2c22616e63686f726564223a372c2267617073223a5b5d2c22777269746572223a22307866333966643665353161616438386636663463653661623838323732373963666666623932323636222c2262616c616e6365223a393939393939333534323738373539343837343733312c227072696365223a37353231343131353636353135352c22696e74657276616c223a6e756c6c2c2272657665727465645f6174223a6e756c6c2c2266696e616c697a65645f74696d65223a6e756c6c2c226e6f5f66696e616c697479223a6e756c6c2c226c656674223a66616c73652c226e6f5f65766964656e6365223a6e756c6c7d', 1);


--
-- Data for Name: retention; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.retention VALUES
	(0, 3153600000000000, 0, 0, 0, 0, 0);


--
-- Data for Name: retention_queue; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: retry_keys; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.retry_keys VALUES
	(1, '\x2263616c6c2d3122', 2);


--
-- Data for Name: runs; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.runs VALUES
	(1, '\x73746f726564', '\x73746f726564', '\x7365616c6564', 5, '\x8ac070ee98f524030d4cb53e5d100aabdcbdcfd3508035b1cf60b7331bd000dc', 5, '\x3b7867c6c7339f23873088f9669b767cd40e61a42f2769a001717959c1c3d4f1', '\x5b226578706c69636974225d', 0, 1798698199011807, 1798698199133899, NULL, NULL, NULL, '\x737570706f72742d626f74', '\x637573746f6d65722d37', NULL, NULL, 1112799162),
	(2, '\x6461792d323032362d31322d3331', '\x6461792d323032362d31322d3331', '\x6f70656e', 3, '\x493c56cbd70ca2d38a84f561c4e969f373fadeb744295f5043238a85e3fdd054', 3, NULL, '\x5b5d', 0, 1798698199222881, 1798698199265654, NULL, 1798761600000000, NULL, NULL, NULL, NULL, NULL, 663491662);


--
-- Data for Name: salts; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.salts VALUES
	(2, '\x7b22696e707574223a22307836313437623530326233373638633362643864316230623933303538636663306439383933353365313463666332643438383834643136623038353436346464222c226f7574707574223a22307863306231353938386438666234623836633662616262343139643961383030383162656230663230326334383666643733333661653765323336366235323635227d', -1683205024);


--
-- Data for Name: secrets; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.secrets VALUES
	('\x73657474696e6773', '\x22d89af1ad439d05504ceb7622e94b9dc750f48ae152acea08670e29857161a3bd29741514747cb6258adcdd804a090e66e94f8a7ccd7a998a6862443b8c659503e46ee28ccb2b7deb3c20c0f9ed35950e5e99af9a3d87693bfd57576396668adf9f7242487296a36851efa38d34f636b89c487b9ee601883e195f8c103ba360953ee571d79e40959f1c4ebcf8371711e6ed6c6bb13fb705369c82515e41d34ca3b9fcb3683646dd3c30f0bb9e42dd05d0536e1cb62b023810cdca6363b3d7b43f7815cc35b277338e3c28e1282ef0f46ce75c35b75666cac0a8f005243d586f4b2dd9e407cc2f0a7709ab825080caca80bb44c2143e2114e695932700cdf5669066d414688fd98499664dbc351ed4014105c8894293bf2e87f42e59ddb996c620f8608fbe589b9d1c4abeb668ad532c846a391664df4236d668af927d7a675e7752ef050f074371dad0256acbb29957a0909d423c4e4b8e9b5c6f2bef'),
	('\x6b6579732f3078306630313438386562646364663533663861333931636262396538393266646432323965333135343438363664613537363434663537656337653663373030352e70656d', '\xa3befcaf5c7a3807278e5d0ceedb78c4d6eed004932c11e0574e5bd8f14bffa1e225375370344652b3c277c353ad0c61a2fd861cc96ca15361de1f6bf0eb4abdf6c4e30b367049e3b38c7c7861fdb1ce3ee485b61017827895749b0daff27354c5eaaccc2afa9b0099c07a2d9a21e181867d517aeeb31319af75957d84d2a6b51f38d076cee4f9942e1dc7927d055e09e6375c46f1b922dd9e798043e1e254'),
	('\x6b6579732f3078393436313939633831646533363064386165383033633661646137623831303030666365636361393633656464643037633762336537306537393939306537312e70656d', '\x6747ab3c6acee53839defc2d24cba3c4c5c280ecd07efea151dca7fbdc8f90290e498dbbec33d04eb78e5ff85d0cf375430d8a8da90fd27078c0fa0998d574e2c547e94fffe44477b39621c6172e9eafbb705f6ea06b6fdf8a56a3501046347cfa39cb88d1fca8fb74f3b60c2a5a69e140a9bb05281611ab36c232301f5c8fc760285e364b36d6178495f55a8639b840e0334d0b7f9d7c0ad6f3de1742f55cd5469b46594c5bec20');


--
-- Data for Name: stores; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.stores VALUES
	('\x7065616b6c6f67', 1, '\x310556314828eed3f445e125dbf65b3a76d556cebb1551708ee60ce4a190dd5d', 1, NULL, '\x32e5d943c63b8260fc2f48f7bff714a29b8420f84560ca9ace7e386216a2c566', 39, 13, 1798698199867876);


--
-- Data for Name: tenants; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: tiles; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.tiles VALUES
	(0, 0, 0, '\xbf11917c59b35711b9805b2a62a871b38241f6aabfd9b496b7ee0b765af2c7c2cad7a746f9d198fef50e4d4f50815858adb8a6507140c22a517f589330064b457bb533120cd85fa6acb225486efb2357d1e2b686553a062edf9e151cf10643b71440ec93cb7426855e027c80209a4ef92dbecce2795eb35d51254275afa960ccac138ac34208ac3491ca4893246f0450aed26a4ad2296f0a5e1a5b0bbf5863b598079b10fc7d65b3d66bf128c2ae3271ca315703d473427f1c85b0b4cd9794bfaaed8583fa334e2dae095a0e0b3d04e566c2125579a13ce341a19a75f3bcba81');


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: peaklog; Owner: -
--

INSERT INTO peaklog.tokens VALUES
	('\x6167656e74', '\x972a96c90ac666f1f190bea6cf1aadd9b98c08481f8769dab7d4e5eaaf2e9194', 3, '\x323032362d31322d33315430363a32333a31382e3839335a', NULL, NULL, '\x7b226279746573223a7b22616d6f756e74223a313037333734313832342c227365636f6e6473223a38363430307d2c227265717565737473223a7b22616d6f756e74223a363030302c227365636f6e6473223a36307d7d', NULL),
	('\x617070726f766572', '\x780642f5be06213107ead05e0629deaf1eb0a6eb044942a4b4c077bb65e23af7', 8, '\x323032362d31322d33315430363a32333a31382e3934385a', NULL, NULL, NULL, NULL),
	('\x7365636f6e642d617070726f766572', '\x72b851ea70bcb0ec9f5f24367c69bce1751ee927b2c73be0716ee37a47401fd4', 8, '\x323032362d31322d33315430363a32333a31382e3937335a', NULL, '\x617070726f766572', NULL, NULL);


--
-- Data for Name: unscrubbed; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: via_logs; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: vias; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: withdrawn_anchors; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Data for Name: write_probe; Type: TABLE DATA; Schema: peaklog; Owner: -
--



--
-- Name: reads_rowid_seq; Type: SEQUENCE SET; Schema: hub; Owner: -
--

SELECT pg_catalog.setval('hub.reads_rowid_seq', 1, false);


--
-- Name: registrations_rowid_seq; Type: SEQUENCE SET; Schema: hub; Owner: -
--

SELECT pg_catalog.setval('hub.registrations_rowid_seq', 1, true);


--
-- Name: reads_rowid_seq; Type: SEQUENCE SET; Schema: hub_df0f6182cac60809; Owner: -
--

SELECT pg_catalog.setval('hub_df0f6182cac60809.reads_rowid_seq', 1, true);


--
-- Name: registrations_rowid_seq; Type: SEQUENCE SET; Schema: hub_df0f6182cac60809; Owner: -
--

SELECT pg_catalog.setval('hub_df0f6182cac60809.registrations_rowid_seq', 1, false);


--
-- Name: reads_rowid_seq; Type: SEQUENCE SET; Schema: peaklog; Owner: -
--

SELECT pg_catalog.setval('peaklog.reads_rowid_seq', 1, true);


--
-- Name: registrations_rowid_seq; Type: SEQUENCE SET; Schema: peaklog; Owner: -
--

SELECT pg_catalog.setval('peaklog.registrations_rowid_seq', 6, true);


--
-- Name: anchors anchors_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.anchors
    ADD CONSTRAINT anchors_pkey PRIMARY KEY (log_id, size);


--
-- Name: appended appended_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.appended
    ADD CONSTRAINT appended_pkey PRIMARY KEY ("position");


--
-- Name: archive_trouble archive_trouble_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.archive_trouble
    ADD CONSTRAINT archive_trouble_pkey PRIMARY KEY (id);


--
-- Name: backup_drafts backup_drafts_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.backup_drafts
    ADD CONSTRAINT backup_drafts_pkey PRIMARY KEY (draft);


--
-- Name: backups backups_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.backups
    ADD CONSTRAINT backups_pkey PRIMARY KEY (path);


--
-- Name: capsules capsules_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.capsules
    ADD CONSTRAINT capsules_pkey PRIMARY KEY (run, count, "position");


--
-- Name: entries entries_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY ("position");


--
-- Name: event_times event_times_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.event_times
    ADD CONSTRAINT event_times_pkey PRIMARY KEY (last_event);


--
-- Name: events events_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);


--
-- Name: events events_run_seq_key; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.events
    ADD CONSTRAINT events_run_seq_key UNIQUE (run, seq);


--
-- Name: flights flights_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.flights
    ADD CONSTRAINT flights_pkey PRIMARY KEY (chain_id, is_errand, sender, nonce);


--
-- Name: forks forks_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.forks
    ADD CONSTRAINT forks_pkey PRIMARY KEY (log_id);


--
-- Name: heads heads_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.heads
    ADD CONSTRAINT heads_pkey PRIMARY KEY ("position");


--
-- Name: holds holds_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (id);


--
-- Name: hub hub_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.hub
    ADD CONSTRAINT hub_pkey PRIMARY KEY (id);


--
-- Name: locks locks_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.locks
    ADD CONSTRAINT locks_pkey PRIMARY KEY (name);


--
-- Name: memberships memberships_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.memberships
    ADD CONSTRAINT memberships_pkey PRIMARY KEY (hub, generation);


--
-- Name: mirrored mirrored_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.mirrored
    ADD CONSTRAINT mirrored_pkey PRIMARY KEY (id);


--
-- Name: reads reads_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.reads
    ADD CONSTRAINT reads_pkey PRIMARY KEY (rowid);


--
-- Name: reads reads_run_fingerprint_key; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.reads
    ADD CONSTRAINT reads_run_fingerprint_key UNIQUE (run, fingerprint);


--
-- Name: registrations registrations_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.registrations
    ADD CONSTRAINT registrations_pkey PRIMARY KEY (log_id);


--
-- Name: retention retention_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.retention
    ADD CONSTRAINT retention_pkey PRIMARY KEY (id);


--
-- Name: retention_queue retention_queue_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.retention_queue
    ADD CONSTRAINT retention_queue_pkey PRIMARY KEY (run);


--
-- Name: runs runs_name_key; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.runs
    ADD CONSTRAINT runs_name_key UNIQUE (name);


--
-- Name: runs runs_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);


--
-- Name: salts salts_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.salts
    ADD CONSTRAINT salts_pkey PRIMARY KEY (event);


--
-- Name: secrets secrets_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);


--
-- Name: stores stores_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.stores
    ADD CONSTRAINT stores_pkey PRIMARY KEY (name);


--
-- Name: tenants tenants_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (name);


--
-- Name: tiles tiles_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.tiles
    ADD CONSTRAINT tiles_pkey PRIMARY KEY (tree, level, number);


--
-- Name: tokens tokens_hash_key; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);


--
-- Name: via_logs via_logs_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.via_logs
    ADD CONSTRAINT via_logs_pkey PRIMARY KEY (log_id);


--
-- Name: vias vias_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.vias
    ADD CONSTRAINT vias_pkey PRIMARY KEY (log_id, size, claim);


--
-- Name: withdrawn_anchors withdrawn_anchors_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.withdrawn_anchors
    ADD CONSTRAINT withdrawn_anchors_pkey PRIMARY KEY (log_id, size, "time");


--
-- Name: write_probe write_probe_pkey; Type: CONSTRAINT; Schema: hub; Owner: -
--

ALTER TABLE ONLY hub.write_probe
    ADD CONSTRAINT write_probe_pkey PRIMARY KEY (id);


--
-- Name: anchors anchors_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.anchors
    ADD CONSTRAINT anchors_pkey PRIMARY KEY (log_id, size);


--
-- Name: appended appended_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.appended
    ADD CONSTRAINT appended_pkey PRIMARY KEY ("position");


--
-- Name: archive_trouble archive_trouble_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.archive_trouble
    ADD CONSTRAINT archive_trouble_pkey PRIMARY KEY (id);


--
-- Name: backup_drafts backup_drafts_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.backup_drafts
    ADD CONSTRAINT backup_drafts_pkey PRIMARY KEY (draft);


--
-- Name: backups backups_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.backups
    ADD CONSTRAINT backups_pkey PRIMARY KEY (path);


--
-- Name: capsules capsules_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.capsules
    ADD CONSTRAINT capsules_pkey PRIMARY KEY (run, count, "position");


--
-- Name: entries entries_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY ("position");


--
-- Name: event_times event_times_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.event_times
    ADD CONSTRAINT event_times_pkey PRIMARY KEY (last_event);


--
-- Name: events events_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);


--
-- Name: events events_run_seq_key; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.events
    ADD CONSTRAINT events_run_seq_key UNIQUE (run, seq);


--
-- Name: flights flights_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.flights
    ADD CONSTRAINT flights_pkey PRIMARY KEY (chain_id, is_errand, sender, nonce);


--
-- Name: forks forks_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.forks
    ADD CONSTRAINT forks_pkey PRIMARY KEY (log_id);


--
-- Name: heads heads_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.heads
    ADD CONSTRAINT heads_pkey PRIMARY KEY ("position");


--
-- Name: holds holds_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (id);


--
-- Name: hub hub_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.hub
    ADD CONSTRAINT hub_pkey PRIMARY KEY (id);


--
-- Name: locks locks_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.locks
    ADD CONSTRAINT locks_pkey PRIMARY KEY (name);


--
-- Name: memberships memberships_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.memberships
    ADD CONSTRAINT memberships_pkey PRIMARY KEY (hub, generation);


--
-- Name: mirrored mirrored_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.mirrored
    ADD CONSTRAINT mirrored_pkey PRIMARY KEY (id);


--
-- Name: reads reads_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.reads
    ADD CONSTRAINT reads_pkey PRIMARY KEY (rowid);


--
-- Name: reads reads_run_fingerprint_key; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.reads
    ADD CONSTRAINT reads_run_fingerprint_key UNIQUE (run, fingerprint);


--
-- Name: registrations registrations_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.registrations
    ADD CONSTRAINT registrations_pkey PRIMARY KEY (log_id);


--
-- Name: retention retention_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.retention
    ADD CONSTRAINT retention_pkey PRIMARY KEY (id);


--
-- Name: retention_queue retention_queue_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.retention_queue
    ADD CONSTRAINT retention_queue_pkey PRIMARY KEY (run);


--
-- Name: runs runs_name_key; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.runs
    ADD CONSTRAINT runs_name_key UNIQUE (name);


--
-- Name: runs runs_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);


--
-- Name: salts salts_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.salts
    ADD CONSTRAINT salts_pkey PRIMARY KEY (event);


--
-- Name: secrets secrets_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);


--
-- Name: tenants tenants_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (name);


--
-- Name: tiles tiles_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.tiles
    ADD CONSTRAINT tiles_pkey PRIMARY KEY (tree, level, number);


--
-- Name: tokens tokens_hash_key; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);


--
-- Name: via_logs via_logs_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.via_logs
    ADD CONSTRAINT via_logs_pkey PRIMARY KEY (log_id);


--
-- Name: vias vias_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.vias
    ADD CONSTRAINT vias_pkey PRIMARY KEY (log_id, size, claim);


--
-- Name: withdrawn_anchors withdrawn_anchors_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.withdrawn_anchors
    ADD CONSTRAINT withdrawn_anchors_pkey PRIMARY KEY (log_id, size, "time");


--
-- Name: write_probe write_probe_pkey; Type: CONSTRAINT; Schema: hub_df0f6182cac60809; Owner: -
--

ALTER TABLE ONLY hub_df0f6182cac60809.write_probe
    ADD CONSTRAINT write_probe_pkey PRIMARY KEY (id);


--
-- Name: anchors anchors_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.anchors
    ADD CONSTRAINT anchors_pkey PRIMARY KEY (log_id, size);


--
-- Name: appended appended_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.appended
    ADD CONSTRAINT appended_pkey PRIMARY KEY ("position");


--
-- Name: archive_trouble archive_trouble_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.archive_trouble
    ADD CONSTRAINT archive_trouble_pkey PRIMARY KEY (id);


--
-- Name: backup_drafts backup_drafts_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.backup_drafts
    ADD CONSTRAINT backup_drafts_pkey PRIMARY KEY (draft);


--
-- Name: backups backups_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.backups
    ADD CONSTRAINT backups_pkey PRIMARY KEY (path);


--
-- Name: capsules capsules_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.capsules
    ADD CONSTRAINT capsules_pkey PRIMARY KEY (run, count, "position");


--
-- Name: entries entries_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY ("position");


--
-- Name: event_times event_times_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.event_times
    ADD CONSTRAINT event_times_pkey PRIMARY KEY (last_event);


--
-- Name: events events_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);


--
-- Name: events events_run_seq_key; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.events
    ADD CONSTRAINT events_run_seq_key UNIQUE (run, seq);


--
-- Name: flights flights_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.flights
    ADD CONSTRAINT flights_pkey PRIMARY KEY (chain_id, is_errand, sender, nonce);


--
-- Name: forks forks_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.forks
    ADD CONSTRAINT forks_pkey PRIMARY KEY (log_id);


--
-- Name: heads heads_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.heads
    ADD CONSTRAINT heads_pkey PRIMARY KEY ("position");


--
-- Name: holds holds_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (id);


--
-- Name: hub hub_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.hub
    ADD CONSTRAINT hub_pkey PRIMARY KEY (id);


--
-- Name: locks locks_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.locks
    ADD CONSTRAINT locks_pkey PRIMARY KEY (name);


--
-- Name: memberships memberships_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.memberships
    ADD CONSTRAINT memberships_pkey PRIMARY KEY (hub, generation);


--
-- Name: mirrored mirrored_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.mirrored
    ADD CONSTRAINT mirrored_pkey PRIMARY KEY (id);


--
-- Name: reads reads_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.reads
    ADD CONSTRAINT reads_pkey PRIMARY KEY (rowid);


--
-- Name: reads reads_run_fingerprint_key; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.reads
    ADD CONSTRAINT reads_run_fingerprint_key UNIQUE (run, fingerprint);


--
-- Name: registrations registrations_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.registrations
    ADD CONSTRAINT registrations_pkey PRIMARY KEY (log_id);


--
-- Name: retention retention_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.retention
    ADD CONSTRAINT retention_pkey PRIMARY KEY (id);


--
-- Name: retention_queue retention_queue_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.retention_queue
    ADD CONSTRAINT retention_queue_pkey PRIMARY KEY (run);


--
-- Name: runs runs_name_key; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.runs
    ADD CONSTRAINT runs_name_key UNIQUE (name);


--
-- Name: runs runs_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);


--
-- Name: salts salts_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.salts
    ADD CONSTRAINT salts_pkey PRIMARY KEY (event);


--
-- Name: secrets secrets_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);


--
-- Name: stores stores_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.stores
    ADD CONSTRAINT stores_pkey PRIMARY KEY (name);


--
-- Name: tenants tenants_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (name);


--
-- Name: tiles tiles_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.tiles
    ADD CONSTRAINT tiles_pkey PRIMARY KEY (tree, level, number);


--
-- Name: tokens tokens_hash_key; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);


--
-- Name: via_logs via_logs_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.via_logs
    ADD CONSTRAINT via_logs_pkey PRIMARY KEY (log_id);


--
-- Name: vias vias_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.vias
    ADD CONSTRAINT vias_pkey PRIMARY KEY (log_id, size, claim);


--
-- Name: withdrawn_anchors withdrawn_anchors_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.withdrawn_anchors
    ADD CONSTRAINT withdrawn_anchors_pkey PRIMARY KEY (log_id, size, "time");


--
-- Name: write_probe write_probe_pkey; Type: CONSTRAINT; Schema: peaklog; Owner: -
--

ALTER TABLE ONLY peaklog.write_probe
    ADD CONSTRAINT write_probe_pkey PRIMARY KEY (id);


--
-- Name: anchors_by_block; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX anchors_by_block ON hub.anchors USING btree (log_id, block_number, size);


--
-- Name: anchors_unsettled; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX anchors_unsettled ON hub.anchors USING btree (log_id, size) WHERE ((stage = 0) OR ((stage = 1) AND (evidence IS NOT NULL)));


--
-- Name: anchors_without_evidence; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX anchors_without_evidence ON hub.anchors USING btree (log_id, size) WHERE (evidence IS NULL);


--
-- Name: entries_by_digest; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX entries_by_digest ON hub.entries USING btree (digest, "position") WHERE (digest IS NOT NULL);


--
-- Name: events_by_revoked_lease; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX events_by_revoked_lease ON hub.events USING btree (hub.lease_key(event)) WHERE (hub.instr(event, '\x6b696e64223a226c656173655f7265766f6b656422'::bytea) > 0);


--
-- Name: flights_by_end; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX flights_by_end ON hub.flights USING btree (chain_id, is_errand, ended_at, cost, paid);


--
-- Name: heads_by_position; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX heads_by_position ON hub.heads USING btree (origin, generation, "position");


--
-- Name: heads_by_size; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX heads_by_size ON hub.heads USING btree (origin, generation, size);


--
-- Name: marks_by_key; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX marks_by_key ON hub.marks USING btree (role, substr(key, 1, 512)) WHERE (key <> '\x'::bytea);


--
-- Name: marks_by_run; Type: INDEX; Schema: hub; Owner: -
--

CREATE UNIQUE INDEX marks_by_run ON hub.marks USING btree (run, role, seq, sha256(key));


--
-- Name: reads_by_commit; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX reads_by_commit ON hub.reads USING btree (substr(commit_name, 1, 512)) WHERE (commit_name IS NOT NULL);


--
-- Name: reads_by_digest; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX reads_by_digest ON hub.reads USING btree (substr(digest, 1, 512)) WHERE (digest IS NOT NULL);


--
-- Name: reads_by_path; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX reads_by_path ON hub.reads USING btree (substr(path, 1, 512));


--
-- Name: reads_unlisted; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX reads_unlisted ON hub.reads USING btree (run, rowid) WHERE (listed = 0);


--
-- Name: retention_queue_held; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX retention_queue_held ON hub.retention_queue USING btree (kept_in) WHERE (next_seq IS NULL);


--
-- Name: retention_queue_waiting; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX retention_queue_waiting ON hub.retention_queue USING btree (ended, run) WHERE (next_seq IS NOT NULL);


--
-- Name: retry_keys_by_key; Type: INDEX; Schema: hub; Owner: -
--

CREATE UNIQUE INDEX retry_keys_by_key ON hub.retry_keys USING btree (series, sha256(key));


--
-- Name: runs_by_continues; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX runs_by_continues ON hub.runs USING btree (sha256(continues), id) WHERE (continues IS NOT NULL);


--
-- Name: runs_by_parent; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX runs_by_parent ON hub.runs USING btree (sha256(parent_run), id) WHERE (parent_run IS NOT NULL);


--
-- Name: runs_by_principal; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX runs_by_principal ON hub.runs USING btree (sha256(principal), id) WHERE (principal IS NOT NULL);


--
-- Name: runs_by_series; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX runs_by_series ON hub.runs USING btree (series, id);


--
-- Name: runs_open; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX runs_open ON hub.runs USING btree (id) WHERE (state = '\x6f70656e'::bytea);


--
-- Name: statements; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX statements ON hub.entries USING btree ("position") WHERE (kind = 16);


--
-- Name: vias_by_stage; Type: INDEX; Schema: hub; Owner: -
--

CREATE INDEX vias_by_stage ON hub.vias USING btree (stage, log_id, anchor_size);


--
-- Name: anchors_by_block; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX anchors_by_block ON hub_df0f6182cac60809.anchors USING btree (log_id, block_number, size);


--
-- Name: anchors_unsettled; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX anchors_unsettled ON hub_df0f6182cac60809.anchors USING btree (log_id, size) WHERE ((stage = 0) OR ((stage = 1) AND (evidence IS NOT NULL)));


--
-- Name: anchors_without_evidence; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX anchors_without_evidence ON hub_df0f6182cac60809.anchors USING btree (log_id, size) WHERE (evidence IS NULL);


--
-- Name: entries_by_digest; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX entries_by_digest ON hub_df0f6182cac60809.entries USING btree (digest, "position") WHERE (digest IS NOT NULL);


--
-- Name: events_by_revoked_lease; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX events_by_revoked_lease ON hub_df0f6182cac60809.events USING btree (hub_df0f6182cac60809.lease_key(event)) WHERE (hub_df0f6182cac60809.instr(event, '\x6b696e64223a226c656173655f7265766f6b656422'::bytea) > 0);


--
-- Name: flights_by_end; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX flights_by_end ON hub_df0f6182cac60809.flights USING btree (chain_id, is_errand, ended_at, cost, paid);


--
-- Name: heads_by_position; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX heads_by_position ON hub_df0f6182cac60809.heads USING btree (origin, generation, "position");


--
-- Name: heads_by_size; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX heads_by_size ON hub_df0f6182cac60809.heads USING btree (origin, generation, size);


--
-- Name: marks_by_key; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX marks_by_key ON hub_df0f6182cac60809.marks USING btree (role, substr(key, 1, 512)) WHERE (key <> '\x'::bytea);


--
-- Name: marks_by_run; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE UNIQUE INDEX marks_by_run ON hub_df0f6182cac60809.marks USING btree (run, role, seq, sha256(key));


--
-- Name: reads_by_commit; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX reads_by_commit ON hub_df0f6182cac60809.reads USING btree (substr(commit_name, 1, 512)) WHERE (commit_name IS NOT NULL);


--
-- Name: reads_by_digest; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX reads_by_digest ON hub_df0f6182cac60809.reads USING btree (substr(digest, 1, 512)) WHERE (digest IS NOT NULL);


--
-- Name: reads_by_path; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX reads_by_path ON hub_df0f6182cac60809.reads USING btree (substr(path, 1, 512));


--
-- Name: reads_unlisted; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX reads_unlisted ON hub_df0f6182cac60809.reads USING btree (run, rowid) WHERE (listed = 0);


--
-- Name: retention_queue_held; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX retention_queue_held ON hub_df0f6182cac60809.retention_queue USING btree (kept_in) WHERE (next_seq IS NULL);


--
-- Name: retention_queue_waiting; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX retention_queue_waiting ON hub_df0f6182cac60809.retention_queue USING btree (ended, run) WHERE (next_seq IS NOT NULL);


--
-- Name: retry_keys_by_key; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE UNIQUE INDEX retry_keys_by_key ON hub_df0f6182cac60809.retry_keys USING btree (series, sha256(key));


--
-- Name: runs_by_continues; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX runs_by_continues ON hub_df0f6182cac60809.runs USING btree (sha256(continues), id) WHERE (continues IS NOT NULL);


--
-- Name: runs_by_parent; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX runs_by_parent ON hub_df0f6182cac60809.runs USING btree (sha256(parent_run), id) WHERE (parent_run IS NOT NULL);


--
-- Name: runs_by_principal; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX runs_by_principal ON hub_df0f6182cac60809.runs USING btree (sha256(principal), id) WHERE (principal IS NOT NULL);


--
-- Name: runs_by_series; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX runs_by_series ON hub_df0f6182cac60809.runs USING btree (series, id);


--
-- Name: runs_open; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX runs_open ON hub_df0f6182cac60809.runs USING btree (id) WHERE (state = '\x6f70656e'::bytea);


--
-- Name: statements; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX statements ON hub_df0f6182cac60809.entries USING btree ("position") WHERE (kind = 16);


--
-- Name: vias_by_stage; Type: INDEX; Schema: hub_df0f6182cac60809; Owner: -
--

CREATE INDEX vias_by_stage ON hub_df0f6182cac60809.vias USING btree (stage, log_id, anchor_size);


--
-- Name: anchors_by_block; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX anchors_by_block ON peaklog.anchors USING btree (log_id, block_number, size);


--
-- Name: anchors_unsettled; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX anchors_unsettled ON peaklog.anchors USING btree (log_id, size) WHERE ((stage = 0) OR ((stage = 1) AND (evidence IS NOT NULL)));


--
-- Name: anchors_without_evidence; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX anchors_without_evidence ON peaklog.anchors USING btree (log_id, size) WHERE (evidence IS NULL);


--
-- Name: entries_by_digest; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX entries_by_digest ON peaklog.entries USING btree (digest, "position") WHERE (digest IS NOT NULL);


--
-- Name: events_by_revoked_lease; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX events_by_revoked_lease ON peaklog.events USING btree (peaklog.lease_key(event)) WHERE (peaklog.instr(event, '\x6b696e64223a226c656173655f7265766f6b656422'::bytea) > 0);


--
-- Name: flights_by_end; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX flights_by_end ON peaklog.flights USING btree (chain_id, is_errand, ended_at, cost, paid);


--
-- Name: heads_by_position; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX heads_by_position ON peaklog.heads USING btree (origin, generation, "position");


--
-- Name: heads_by_size; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX heads_by_size ON peaklog.heads USING btree (origin, generation, size);


--
-- Name: marks_by_key; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX marks_by_key ON peaklog.marks USING btree (role, substr(key, 1, 512)) WHERE (key <> '\x'::bytea);


--
-- Name: marks_by_run; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE UNIQUE INDEX marks_by_run ON peaklog.marks USING btree (run, role, seq, sha256(key));


--
-- Name: reads_by_commit; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX reads_by_commit ON peaklog.reads USING btree (substr(commit_name, 1, 512)) WHERE (commit_name IS NOT NULL);


--
-- Name: reads_by_digest; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX reads_by_digest ON peaklog.reads USING btree (substr(digest, 1, 512)) WHERE (digest IS NOT NULL);


--
-- Name: reads_by_path; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX reads_by_path ON peaklog.reads USING btree (substr(path, 1, 512));


--
-- Name: reads_unlisted; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX reads_unlisted ON peaklog.reads USING btree (run, rowid) WHERE (listed = 0);


--
-- Name: retention_queue_held; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX retention_queue_held ON peaklog.retention_queue USING btree (kept_in) WHERE (next_seq IS NULL);


--
-- Name: retention_queue_waiting; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX retention_queue_waiting ON peaklog.retention_queue USING btree (ended, run) WHERE (next_seq IS NOT NULL);


--
-- Name: retry_keys_by_key; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE UNIQUE INDEX retry_keys_by_key ON peaklog.retry_keys USING btree (series, sha256(key));


--
-- Name: runs_by_continues; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX runs_by_continues ON peaklog.runs USING btree (sha256(continues), id) WHERE (continues IS NOT NULL);


--
-- Name: runs_by_parent; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX runs_by_parent ON peaklog.runs USING btree (sha256(parent_run), id) WHERE (parent_run IS NOT NULL);


--
-- Name: runs_by_principal; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX runs_by_principal ON peaklog.runs USING btree (sha256(principal), id) WHERE (principal IS NOT NULL);


--
-- Name: runs_by_series; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX runs_by_series ON peaklog.runs USING btree (series, id);


--
-- Name: runs_open; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX runs_open ON peaklog.runs USING btree (id) WHERE (state = '\x6f70656e'::bytea);


--
-- Name: statements; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX statements ON peaklog.entries USING btree ("position") WHERE (kind = 16);


--
-- Name: vias_by_stage; Type: INDEX; Schema: peaklog; Owner: -
--

CREATE INDEX vias_by_stage ON peaklog.vias USING btree (stage, log_id, anchor_size);


--
-- PostgreSQL database dump complete
--


