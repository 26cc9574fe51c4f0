// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {IAnchorRegistry} from "../../src/IAnchorRegistry.sol";
import {vm} from "../support/Vm.sol";
import {WithLog} from "../support/WithLog.sol";

contract AnchoringTest is WithLog {
    function test_aNewLogHoldsItsGenesis() external {
        bytes32 expected = keccak256(abi.encode(block.chainid, registry, this, ORIGIN, 1));
        vm.expectEmit(address(registry));
        emit IAnchorRegistry.LogCreated(expected, ORIGIN, address(this), 1);
        vm.expectEmit(address(registry));
        emit IAnchorRegistry.WriterSet(expected, WRITER);
        vm.expectEmit(address(registry));
        emit IAnchorRegistry.OwnershipTransferred(expected, address(0), OWNER);
        vm.assertEq(registry.createLog(ORIGIN, 1, OWNER, WRITER), expected);

        (uint64 size, bytes32 root) = registry.head(expected);
        vm.assertEq(size, 1);
        vm.assertEq(root, tree.leaf(0));
    }

    function test_aLogIsCreatedOnce() external {
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.LogExists.selector, logId));
        registry.createLog(ORIGIN, 0, STRANGER, STRANGER);
    }

    function test_nobodyCanTakeAnothersLogIdFirst() external {
        vm.prank(STRANGER);
        bytes32 theirs = registry.createLog(ORIGIN, 1, STRANGER, STRANGER);
        vm.assertTrue(registry.createLog(ORIGIN, 1, OWNER, WRITER) != theirs);
    }

    function test_aLogNeedsAnOwner() external {
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.ZeroOwner.selector));
        registry.createLog(ORIGIN, 1, address(0), WRITER);
    }

    function test_anUnknownLogIsNamed() external {
        logId = ~logId;
        bytes memory unknown = abi.encodeWithSelector(IAnchorRegistry.UnknownLog.selector, logId);
        vm.expectRevert(unknown);
        registry.head(logId);
        vm.expectRevert(unknown);
        registry.roles(logId);
        vm.expectRevert(unknown);
        registry.acceptOwnership(logId);
        vm.expectRevert(unknown);
        submit(address(0), 1, 0, new bytes32[](0));
    }

    function test_anAnchorMovesTheHeadAndKeepsItsTime() external {
        anchorTo(3);
        vm.warp(START + 60);
        (bytes32 root, bytes32[] memory proof) = (tree.root(7), tree.consistency(3, 7));
        vm.expectEmit(address(registry));
        emit IAnchorRegistry.Anchored(logId, 7, root);
        submit(WRITER, 7, root, proof);

        (uint64 size, bytes32 headRoot) = registry.head(logId);
        vm.assertEq(size, 7);
        vm.assertEq(headRoot, root);
        _assertAnchor(3, START, 1);
        _assertAnchor(7, START + 60, 3);
    }

    function test_aSizeThatWasSkippedIsNoAnchor() external {
        anchorTo(7);
        bytes32 root = tree.root(5);
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.NotAnchored.selector, logId, 5, root));
        registry.anchoredAt(logId, 5, root);
    }

    function testFuzz_onlyTheWriterAnchors(address sender) external {
        vm.assume(sender != WRITER);
        (bytes32 root, bytes32[] memory proof) = (tree.root(3), tree.consistency(1, 3));
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.NotWriter.selector, sender, WRITER));
        submit(sender, 3, root, proof);
    }

    function test_anAnchorCannotBeRepeatedOrRewound() external {
        anchorTo(4);
        for (uint64 size = 1; size <= 4; ++size) {
            bytes32 root = tree.root(size);
            vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.NotLarger.selector, size, 4));
            submit(WRITER, size, root, new bytes32[](0));
        }
    }

    function testFuzz_aRewrittenHistoryIsRefused(uint8 index, uint8 added) external {
        anchorTo(7);
        bytes32 headRoot = tree.root(7);
        tree.first[index % 7] = keccak256("rewritten");
        uint64 size = 8 + uint64(added);
        (bytes32 root, bytes32[] memory proof) = (tree.root(size), tree.consistency(7, size));
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.Inconsistent.selector, 7, headRoot));
        submit(WRITER, size, root, proof);
    }

    function test_anotherOriginsRootIsRefused() external {
        logId = registry.createLog(~ORIGIN, 0, OWNER, WRITER);
        (bytes32 root, bytes32[] memory proof) = (tree.root(4), tree.consistency(1, 4));
        vm.expectPartialRevert(IAnchorRegistry.Inconsistent.selector);
        submit(WRITER, 4, root, proof);
    }

    /// @dev A known limit: the proof for size 8 also passes for size 7. It blocks the log, and dates nothing falsely.
    function test_aWrongSizeBlocksTheLogUntilTheNextGeneration() external {
        anchorTo(4);
        submit(WRITER, 7, tree.root(8), tree.consistency(4, 8));
        (bytes32 root, bytes32[] memory proof) = (tree.root(9), tree.consistency(7, 9));
        vm.expectPartialRevert(IAnchorRegistry.Inconsistent.selector);
        submit(WRITER, 9, root, proof);

        logId = registry.createLog(ORIGIN, 1, OWNER, WRITER);
        anchorTo(9);
        _assertAnchor(9, START, 1);
    }

    function test_aTimeOfZeroIsNeverReturned() external {
        vm.warp(0);
        anchorTo(3);
        bytes32 root = tree.root(3);
        expectNotAnchored();
        registry.anchoredAt(logId, 3, root);
    }

    function test_etherIsRefused() external {
        (bool accepted,) = address(registry).call{value: 1}("");
        vm.assertFalse(accepted);
    }

    function _assertAnchor(uint64 size, uint64 expectedTime, uint64 expectedPrevious) private view {
        (uint64 time, uint64 previousSize) = registry.anchoredAt(logId, size, tree.root(size));
        vm.assertEq(time, expectedTime);
        vm.assertEq(previousSize, expectedPrevious);
    }
}
