// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Prover} from "../support/Tree.sol";
import {vm} from "../support/Vm.sol";
import {WithLog} from "../support/WithLog.sol";

/// @notice The breaks of `libraries/PublicBreaks.t.sol` that turn on storage or on ABI decoding.
contract RegistryPublicBreaksTest is WithLog {
    function test_hyperbridge_indexNotBelowSize() external {
        anchorTo(4);
        Inclusion memory entry = place(STAMP_INDEX, 4);
        entry.index += 4;
        expectMalformed(entry);
        stampTime(entry);
    }

    function test_snowbridge_indexBitsBeyond64() external {
        anchorTo(4);
        bytes memory honest =
            abi.encodeCall(IAnchorRegistry.stampTime, (logId, Entries.BLAKE3, DIGEST, SALT, place(STAMP_INDEX, 4)));
        (bool accepted,) = address(registry).staticcall(honest);
        vm.assertTrue(accepted);
        // After the selector come five words, then `index` and `size`.
        for (uint256 word = 5; word <= 6; ++word) {
            bytes memory dirty = bytes.concat(honest);
            dirty[4 + 32 * word + 23] = 0x01;
            (accepted,) = address(registry).staticcall(dirty);
            vm.assertFalse(accepted);
        }
    }

    function test_polytopeAndCelestia_theLargestLogStillProves() external {
        anchorTo(type(uint64).max);
        vm.assertEq(stampTime(place(STAMP_INDEX, type(uint64).max)), START);
    }

    /// @dev With a smaller size the inner node has a well-formed path, but the capsule commits to its count.
    function test_openZeppelin_innerNodeOfARunAsAnEvent() external {
        bytes32 runRoot = Prover.distinct(4).root(4);
        (bytes32 left, bytes32 right) = (Prover.distinct(4).span(0, 2), Prover.distinct(4).span(2, 4));
        tree.first[1] = Entries.capsuleLeaf(4, runRoot, 0);
        anchorTo(2);
        Inclusion memory entry = place(1, 2);
        bytes32[] memory none;

        expectNotAnchored();
        registry.eventTime(logId, left, Inclusion({index: 0, size: 2, path: Prover.plus(none, right)}), 0, entry);
        expectNotAnchored();
        registry.eventTime(logId, runRoot, Inclusion({index: 0, size: 1, path: none}), 0, entry);
    }

    function test_nomadAndBase_logWithNoAnchor() external {
        Inclusion memory entry = place(STAMP_INDEX, 4);
        expectNotAnchored();
        stampTime(entry);

        (uint64 size, bytes32 root) = registry.head(logId);
        expectNotAnchored();
        registry.anchoredAt(logId, size, root);
    }

    function test_nomadAndBase_sizeZeroOrZeroRoot() external {
        anchorTo(4);
        expectNotAnchored();
        registry.anchoredAt(0, 0, 0);
        expectNotAnchored();
        registry.anchoredAt(logId, 4, 0);

        Inclusion memory blank;
        expectMalformed(blank);
        stampTime(blank);

        bytes32[] memory proof = tree.consistency(4, 5);
        vm.expectPartialRevert(IAnchorRegistry.Inconsistent.selector);
        submit(WRITER, 5, 0, proof);
    }
}
