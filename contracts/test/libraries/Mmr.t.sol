// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Mmr} from "../../src/Mmr.sol";
import {Exposed} from "../support/Exposed.sol";
import {Prover, Tree} from "../support/Tree.sol";
import {vm} from "../support/Vm.sol";

/// @notice Every small tree, with every proof damaged in every way; then random trees of any size.
contract MmrTest {
    uint64 private constant SMALL = 17;
    Exposed private lib = new Exposed();

    function test_thePeaksFoldToTheRoot() external view {
        Tree memory tree = Prover.distinct(SMALL);
        for (uint64 size = 1; size <= SMALL; ++size) {
            vm.assertEq(lib.rootFromPeaks(tree.peaks(size)), tree.root(size));
        }
    }

    function test_noPeaksHaveNoRoot() external {
        vm.expectRevert(abi.encodeWithSelector(Mmr.NoPeaks.selector));
        lib.rootFromPeaks(new bytes32[](0));
    }

    function test_onlyTheHonestPathIsAccepted() external view {
        for (uint64 size = 1; size <= SMALL; ++size) {
            for (uint64 index = 0; index < size; ++index) {
                this.checkInclusion(index, size);
            }
        }
    }

    function test_onlyTheHonestConsistencyProofIsAccepted() external view {
        for (uint64 size = 1; size <= SMALL; ++size) {
            for (uint64 oldSize = 1; oldSize <= size; ++oldSize) {
                this.checkConsistency(oldSize, size);
            }
        }
    }

    /// @dev External, as is the next, so that each case starts with fresh memory.
    function checkInclusion(uint64 index, uint64 size) external view {
        Tree memory tree = Prover.distinct(size);
        (bytes32 leaf, bytes32 root, bytes32[] memory path) =
            (tree.leaf(index), tree.root(size), tree.path(index, size));
        for (uint64 claimed = 0; claimed <= 2 * size; ++claimed) {
            vm.assertEq(lib.isIncluded(leaf, claimed, size, root, path), claimed == index);
        }
        vm.assertFalse(lib.isIncluded(~leaf, index, size, root, path));
        vm.assertFalse(lib.isIncluded(leaf, index, size, ~root, path));
        bytes32[][] memory damaged = Prover.damaged(path);
        for (uint256 i = 0; i < damaged.length; ++i) {
            vm.assertFalse(lib.isIncluded(leaf, index, size, root, damaged[i]));
        }
    }

    function checkConsistency(uint64 oldSize, uint64 size) external view {
        Tree memory tree = Prover.distinct(size);
        (bytes32 oldRoot, bytes32 root) = (tree.root(oldSize), tree.root(size));
        bytes32[] memory proof = tree.consistency(oldSize, size);
        for (uint64 claimed = 0; claimed <= 2 * size; ++claimed) {
            vm.assertEq(lib.isConsistent(claimed, oldRoot, size, root, proof), claimed == oldSize);
        }
        vm.assertFalse(lib.isConsistent(oldSize, ~oldRoot, size, root, proof));
        vm.assertFalse(lib.isConsistent(oldSize, oldRoot, size, ~root, proof));
        bytes32[][] memory damaged = Prover.damaged(proof);
        for (uint256 i = 0; i < damaged.length; ++i) {
            vm.assertFalse(lib.isConsistent(oldSize, oldRoot, size, root, damaged[i]));
        }
    }

    function test_aTreeNeverShrinks(bytes32 root) external view {
        vm.assertFalse(lib.isConsistent(2, root, 1, root, new bytes32[](0)));
        vm.assertFalse(lib.isConsistent(4, root, 3, root, new bytes32[](0)));
    }

    /// forge-config: default.fuzz.runs = 64
    function testFuzz_treesOfAnySize(uint64 a, uint64 b) external view {
        vm.assume(a != b);
        (uint64 index, uint64 size) = a < b ? (a, b) : (b, a);
        Tree memory tree = Prover.distinct(1);
        (tree.markedIndex, tree.marked) = (index, keccak256("marked"));
        (bytes32 oldRoot, bytes32 root) = (tree.root(index + 1), tree.root(size));
        bytes32[] memory proof = tree.consistency(index + 1, size);

        vm.assertEq(lib.rootFromPeaks(tree.peaks(size)), root);
        vm.assertTrue(lib.isIncluded(tree.marked, index, size, root, tree.path(index, size)));
        vm.assertTrue(lib.isConsistent(index + 1, oldRoot, size, root, proof));

        tree.marked = keccak256("rewritten");
        vm.assertFalse(lib.isConsistent(index + 1, oldRoot, size, tree.root(size), tree.consistency(index + 1, size)));
    }
}
