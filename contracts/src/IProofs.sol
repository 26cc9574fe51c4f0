// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Inclusion} from "./IAnchorRegistry.sol";

/// @notice The parts of the id of a log that anchors itself:
/// `keccak256(abi.encode(block.chainid, registry, creator, origin, generation))`.
struct Direct {
    address creator;
    bytes32 origin;
    uint64 generation;
}

/// @notice The parts of a member's log id, `keccak256(abi.encode(hubLogId, origin, generation))`, and
/// the place of the member's head in an anchored tree of the hub. Origin and generation are the member's.
struct Via {
    bytes32 hubLogId;
    bytes32 origin;
    uint64 generation;
    Inclusion head;
}

/// @title The times of bound stamps, and of records that a hub anchored
/// @notice A hub is a log of the heads of other logs, its members. One anchor of the hub dates them all.
///
///     record --entry--> member's root --> head's leaf --via.head--> hub's root --> anchor in the registry
///
/// A stamp is bound if its salt is `keccak256(origin || nonce)`, so that it names the log it was made for.
///
/// Each function returns a block time in Unix seconds. It reverts unless that is proven, and never
/// returns 0. As in the registry, the time is an upper bound: the caller picks the anchor.
/// @dev Fix the log id beforehand, along with the kind and digest or the event's leaf. The other
/// arguments may come from anyone. Derive the id from an origin that you know to be the keeper's,
/// because anyone can register any origin, or log it in a hub of their own.
///
/// A call also reverts with `IAnchorRegistry.MalformedPath` or `IAnchorRegistry.NotAStamp`.
interface IProofs {
    /// @notice The origin and the other parts that came with the proof give the id `derived`, not `logId`.
    error WrongLog(bytes32 logId, bytes32 derived);
    /// @notice The registry's error, passed on: the proof is wrong or its anchor is not on this chain yet.
    /// Through a hub, all three values are the hub's. `root` is where the proof led.
    error NotAnchored(bytes32 logId, uint64 size, bytes32 root);

    /// @notice A time by which someone knew `digest` and stamped it for this log's origin, and the stamp
    /// was under this log's root.
    /// @dev A stamp grafted from a log of another origin has no time here. Its maker need not have held the file.
    /// @param kind Which hash `digest` is, 1 to 4 (see `Entries`).
    /// @param nonce Gives the stamp's salt, together with the origin.
    /// @param entry The stamp's place in an anchored tree.
    function boundStampTime(
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 nonce,
        Inclusion calldata entry,
        Direct calldata direct
    ) external view returns (uint64 time);

    /// @notice `boundStampTime` for a member of a hub.
    /// @dev The hub decides which heads it logs, as a writer decides what it anchors. Unlike the registry,
    /// it can log a head that does not extend the member's last one, and only an audit of the hub shows that.
    /// @param logId The member's log id at this hub.
    /// @param entry The stamp's place in the member's tree, at the size of the head that the hub logged.
    function boundStampTimeVia(
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 nonce,
        Inclusion calldata entry,
        Via calldata via
    ) external view returns (uint64 time);

    /// @notice `IAnchorRegistry.stampTime` for a member of a hub. It takes any stamp, bound or not, so it
    /// shows that the digest existed, and not that the stamp was made for this log.
    /// @dev `logId`, `entry` and the hub's powers are as in `boundStampTimeVia`.
    function stampTimeVia(
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 salt,
        Inclusion calldata entry,
        Via calldata via
    ) external view returns (uint64 time);

    /// @notice `IAnchorRegistry.eventTime` for a member of a hub, with the same limits.
    /// @dev `logId` and the hub's powers are as in `boundStampTimeVia`.
    /// @param inRun The event's place among those that the capsule covers: its `seq` and their count.
    /// @param capsuleHash The hash of the capsule's envelope.
    /// @param entry The capsule's place in the member's tree, at the size of the head that the hub logged.
    function eventTimeVia(
        bytes32 logId,
        bytes32 eventLeaf,
        Inclusion calldata inRun,
        bytes32 capsuleHash,
        Inclusion calldata entry,
        Via calldata via
    ) external view returns (uint64 time);
}
