// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Direct, IProofs, Via} from "../../src/IProofs.sol";
import {Plain} from "./Plain.sol";

/// @notice A slow, obvious twin of `Proofs`. It spells out the format's bytes, shares no code with
/// `ProofsLib` or `Entries`, and asks the registry only for anchors.
contract PlainProofs is IProofs {
    IAnchorRegistry private immutable REGISTRY;

    constructor(IAnchorRegistry registry) {
        REGISTRY = registry;
    }

    function boundStampTime(
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 nonce,
        Inclusion calldata entry,
        Direct calldata direct
    ) external view returns (uint64 time) {
        _same(logId, _directId(direct));
        bytes32 leaf = _stampLeaf(kind, digest, keccak256(bytes.concat(direct.origin, nonce)));
        (time,) = REGISTRY.anchoredAt(logId, entry.size, _climb(leaf, entry));
    }

    function boundStampTimeVia(
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 nonce,
        Inclusion calldata entry,
        Via calldata via
    ) external view returns (uint64) {
        return stampTimeVia(logId, kind, digest, keccak256(bytes.concat(via.origin, nonce)), entry, via);
    }

    function stampTimeVia(
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 salt,
        Inclusion calldata entry,
        Via calldata via
    ) public view returns (uint64) {
        _same(logId, _memberId(via));
        return _hubTime(entry.size, _climb(_stampLeaf(kind, digest, salt), entry), via);
    }

    function eventTimeVia(
        bytes32 logId,
        bytes32 eventLeaf,
        Inclusion calldata inRun,
        bytes32 capsuleHash,
        Inclusion calldata entry,
        Via calldata via
    ) external view returns (uint64) {
        _same(logId, _memberId(via));
        bytes32 capsule = _leaf(17, bytes.concat(bytes8(inRun.size), _climb(eventLeaf, inRun), capsuleHash));
        return _hubTime(entry.size, _climb(capsule, entry), via);
    }

    function _hubTime(uint64 size, bytes32 root, Via calldata via) private view returns (uint64 time) {
        bytes32 head = _leaf(18, bytes.concat(via.origin, bytes8(via.generation), bytes8(size), root));
        (time,) = REGISTRY.anchoredAt(via.hubLogId, via.head.size, _climb(head, via.head));
    }

    function _directId(Direct calldata direct) private view returns (bytes32) {
        bytes memory chain = bytes.concat(bytes32(block.chainid), bytes12(0), bytes20(address(REGISTRY)));
        bytes memory creator = bytes.concat(bytes12(0), bytes20(direct.creator));
        return keccak256(bytes.concat(chain, creator, direct.origin, bytes24(0), bytes8(direct.generation)));
    }

    function _memberId(Via calldata via) private pure returns (bytes32) {
        return keccak256(bytes.concat(via.hubLogId, via.origin, bytes24(0), bytes8(via.generation)));
    }

    function _same(bytes32 logId, bytes32 derived) private pure {
        if (logId != derived) revert WrongLog(logId, derived);
    }

    function _stampLeaf(uint8 kind, bytes32 digest, bytes32 salt) private pure returns (bytes32) {
        if (kind == 0 || kind > 4) revert IAnchorRegistry.NotAStamp(kind);
        return _leaf(kind, bytes.concat(salt, digest));
    }

    function _leaf(uint8 kind, bytes memory committed) private pure returns (bytes32) {
        return Plain.blake3(bytes.concat(bytes1(0), bytes1(kind), keccak256(committed)));
    }

    function _climb(bytes32 leaf, Inclusion calldata place) private pure returns (bytes32) {
        (bool fits, bytes32 root) = Plain.rootFromPath(leaf, place.index, place.size, place.path);
        if (!fits) revert IAnchorRegistry.MalformedPath(place.index, place.size, place.path.length);
        return root;
    }
}
