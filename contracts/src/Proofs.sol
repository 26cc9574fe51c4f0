// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {IAnchorRegistry, Inclusion} from "./IAnchorRegistry.sol";
import {Direct, IProofs, Via} from "./IProofs.sol";
import {ProofsLib} from "./ProofsLib.sol";

/// @title `ProofsLib` as a contract, over the released registry
/// @notice See `IProofs`. It has no storage or admin, and takes no ether.
contract Proofs is IProofs {
    using ProofsLib for IAnchorRegistry;

    /// @notice The registry, which has this address on every chain. Where it is missing, every proof reverts.
    IAnchorRegistry public constant REGISTRY = IAnchorRegistry(0x5F6f7aaD6E5E2e9DBb117620AC6238A3E3d04761);

    /// @inheritdoc IProofs
    function boundStampTime(
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 nonce,
        Inclusion calldata entry,
        Direct calldata direct
    ) external view returns (uint64 time) {
        return REGISTRY.boundStampTime(logId, kind, digest, nonce, entry, direct);
    }

    /// @inheritdoc IProofs
    function boundStampTimeVia(
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 nonce,
        Inclusion calldata entry,
        Via calldata via
    ) external view returns (uint64 time) {
        return REGISTRY.boundStampTimeVia(logId, kind, digest, nonce, entry, via);
    }

    /// @inheritdoc IProofs
    function stampTimeVia(
        bytes32 logId,
        uint8 kind,
        bytes32 digest,
        bytes32 salt,
        Inclusion calldata entry,
        Via calldata via
    ) external view returns (uint64 time) {
        return REGISTRY.stampTimeVia(logId, kind, digest, salt, entry, via);
    }

    /// @inheritdoc IProofs
    function eventTimeVia(
        bytes32 logId,
        bytes32 eventLeaf,
        Inclusion calldata inRun,
        bytes32 capsuleHash,
        Inclusion calldata entry,
        Via calldata via
    ) external view returns (uint64 time) {
        return REGISTRY.eventTimeVia(logId, eventLeaf, inRun, capsuleHash, entry, via);
    }
}
