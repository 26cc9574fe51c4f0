// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Blake3} from "./Blake3.sol";

/// @title The leaves of a Peaklog log
/// @notice A leaf is `BLAKE3(0x00 || kind || commitment)`. The kind is hashed in, so an entry of one
/// kind never passes for another.
library Entries {
    /// @notice A stamp whose digest is the BLAKE3 of a file.
    uint8 internal constant BLAKE3 = 1;
    /// @notice A stamp whose digest is the SHA-256 of a file.
    uint8 internal constant SHA256 = 2;
    /// @notice A stamp whose digest is the keccak256 of a file.
    uint8 internal constant KECCAK256 = 3;
    /// @notice A stamp whose digest is the BLAKE3 of a JSON document in canonical form (RFC 8785).
    uint8 internal constant JSON = 4;
    /// @notice The genesis, or a change of keys. The commitment is the hash of its envelope.
    uint8 internal constant STATEMENT = 16;
    /// @notice The signed summary of a run.
    uint8 internal constant CAPSULE = 17;
    /// @notice In a hub, the size and root of one of its members.
    uint8 internal constant HEAD = 18;

    /// @notice Whether `kind` is one of the four kinds of stamp.
    function isStamp(uint8 kind) internal pure returns (bool) {
        return kind >= BLAKE3 && kind <= JSON;
    }

    /// @notice The leaf of any entry.
    function leaf(uint8 kind, bytes32 commitment) internal pure returns (bytes32) {
        return Blake3.hash(abi.encodePacked(uint8(0), kind, commitment));
    }

    /// @notice The leaf of a stamp. The caller sees to it that `isStamp(kind)`.
    function stampLeaf(uint8 kind, bytes32 digest, bytes32 salt) internal pure returns (bytes32) {
        return leaf(kind, keccak256(abi.encodePacked(salt, digest)));
    }

    /// @notice The salt of a stamp that is bound to the log with this `origin`.
    function boundSalt(bytes32 origin, bytes32 nonce) internal pure returns (bytes32) {
        return keccak256(abi.encodePacked(origin, nonce));
    }

    /// @notice The leaf of a capsule over `count` events with this `root`, whose envelope has the hash `capsuleHash`.
    function capsuleLeaf(uint64 count, bytes32 root, bytes32 capsuleHash) internal pure returns (bytes32) {
        return leaf(CAPSULE, keccak256(abi.encodePacked(count, root, capsuleHash)));
    }

    /// @notice The leaf of a head in a hub. All four arguments are the member's.
    function headLeaf(bytes32 origin, uint64 generation, uint64 size, bytes32 root) internal pure returns (bytes32) {
        return leaf(HEAD, keccak256(abi.encodePacked(origin, generation, size, root)));
    }
}
