// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "./Entries.sol";
import {IAnchorRegistry, Inclusion} from "./IAnchorRegistry.sol";
import {Direct, IProofs, Via} from "./IProofs.sol";
import {Mmr} from "./Mmr.sol";

/// @title The functions of `IProofs`, to compile into a contract of your own
/// @notice With `using ProofsLib for IAnchorRegistry`, they read like the registry's own views.
/// Each makes one static call, to `registry`. Fix that address beforehand, like the log id.
library ProofsLib {
    /// @notice The id of a log that `creator` created in `registry`, on this chain.
    function directLogId(IAnchorRegistry registry, address creator, bytes32 origin, uint64 generation)
        internal
        view
        returns (bytes32)
    {
        return keccak256(abi.encode(block.chainid, registry, creator, origin, generation));
    }

    /// @notice The id of a member of the hub whose id in the registry is `hubLogId`.
    /// @dev It hashes three words and `directLogId` five, so no id is of both sorts.
    function memberLogId(bytes32 hubLogId, bytes32 origin, uint64 generation) internal pure returns (bytes32) {
        return keccak256(abi.encode(hubLogId, origin, generation));
    }

    /// @notice See `IProofs.boundStampTime`.
    function boundStampTime(
        IAnchorRegistry registry,
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 nonce,
        Inclusion calldata entry,
        Direct calldata direct
    ) internal view returns (uint64) {
        _requireDirect(registry, logId, direct);
        bytes32 salt = Entries.boundSalt(direct.origin, nonce);
        return registry.stampTime(logId, kind, digest, salt, entry);
    }

    /// @notice See `IProofs.boundStampTimeVia`.
    function boundStampTimeVia(
        IAnchorRegistry registry,
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 nonce,
        Inclusion calldata entry,
        Via calldata via
    ) internal view returns (uint64) {
        bytes32 salt = Entries.boundSalt(via.origin, nonce);
        return stampTimeVia(registry, logId, kind, digest, salt, entry, via);
    }

    /// @notice See `IProofs.stampTimeVia`.
    function stampTimeVia(
        IAnchorRegistry registry,
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 salt,
        Inclusion calldata entry,
        Via calldata via
    ) internal view returns (uint64) {
        _requireMember(logId, via);
        if (!Entries.isStamp(kind)) revert IAnchorRegistry.NotAStamp(kind);
        return _timeVia(registry, Entries.stampLeaf(kind, digest, salt), entry, via);
    }

    /// @notice See `IProofs.eventTimeVia`.
    function eventTimeVia(
        IAnchorRegistry registry,
        bytes32 logId,
        bytes32 eventLeaf,
        Inclusion calldata inRun,
        bytes32 capsuleHash,
        Inclusion calldata entry,
        Via calldata via
    ) internal view returns (uint64) {
        _requireMember(logId, via);
        bytes32 leaf = Entries.capsuleLeaf(inRun.size, _root(eventLeaf, inRun), capsuleHash);
        return _timeVia(registry, leaf, entry, via);
    }

    function _requireDirect(IAnchorRegistry registry, bytes32 logId, Direct calldata direct) private view {
        bytes32 derived = directLogId(registry, direct.creator, direct.origin, direct.generation);
        if (derived != logId) revert IProofs.WrongLog(logId, derived);
    }

    function _requireMember(bytes32 logId, Via calldata via) private pure {
        bytes32 derived = memberLogId(via.hubLogId, via.origin, via.generation);
        if (derived != logId) revert IProofs.WrongLog(logId, derived);
    }

    /// @dev The time of the hub's anchor over a head that covers `leaf`. A root does not commit to its
    /// size, so the member's size goes into the head's leaf, and the hub's size into the anchor's key.
    function _timeVia(IAnchorRegistry registry, bytes32 leaf, Inclusion calldata entry, Via calldata via)
        private
        view
        returns (uint64 time)
    {
        bytes32 headLeaf = Entries.headLeaf(via.origin, via.generation, entry.size, _root(leaf, entry));
        Inclusion calldata head = via.head;
        // slither-disable-next-line unused-return
        (time,) = registry.anchoredAt(via.hubLogId, head.size, _root(headLeaf, head));
    }

    function _root(bytes32 leaf, Inclusion calldata place) private pure returns (bytes32) {
        (bool fits, bytes32 root) = Mmr.rootFromPath(leaf, place.index, place.size, place.path);
        if (!fits) revert IAnchorRegistry.MalformedPath(place.index, place.size, place.path.length);
        return root;
    }
}
