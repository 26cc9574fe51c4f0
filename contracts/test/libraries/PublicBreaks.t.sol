// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Exposed} from "../support/Exposed.sol";
import {Prover, Tree} from "../support/Tree.sol";
import {vm} from "../support/Vm.sol";

/// @notice Inputs of the kinds that broke other projects' proof verifiers, named after those projects.
/// The ones that need a registry are in `registry/PublicBreaks.t.sol`.
contract PublicBreaksTest {
    uint64 private constant TOP = type(uint64).max;
    Exposed private lib = new Exposed();
    Tree private tree = Prover.distinct(8);
    bytes32[] private none;

    function test_hyperbridge_indexNotBelowSize() external view {
        bytes32 root = tree.root(1);
        vm.assertFalse(lib.isIncluded(keccak256("forged"), 1, 1, root, Prover.plus(none, root)));
        vm.assertFalse(lib.isIncluded(root, 1, 1, root, none));
    }

    function test_snowbridge_lastLeafPresentedFirst() external view {
        vm.assertTrue(lib.isIncluded(tree.leaf(4), 4, 5, tree.root(5), tree.path(4, 5)));
        vm.assertFalse(lib.isIncluded(tree.leaf(4), 0, 5, tree.root(5), tree.path(4, 5)));
    }

    function test_snowbridge_highIndexBits() external view {
        for (uint64 bit = 1 << 63; bit >= 8; bit >>= 1) {
            vm.assertFalse(lib.isIncluded(tree.leaf(3), 3 | bit, 8, tree.root(8), tree.path(3, 8)));
        }
    }

    function test_polytopeAndCelestia_sizesAtTheTopOfTheRange() external view {
        uint64[4] memory sizes = [1 << 63, (1 << 63) + 1, TOP - 1, TOP];
        for (uint256 i = 0; i < sizes.length; ++i) {
            (uint64 size, bytes32 root) = (sizes[i], tree.root(sizes[i]));
            vm.assertFalse(lib.isIncluded(tree.leaf(3), 3, size, tree.root(8), tree.path(3, 8)));
            vm.assertFalse(lib.isIncluded(root, size - 1, size, root, none));
            vm.assertFalse(lib.isIncluded(root, size, size, root, none));
            vm.assertFalse(lib.isConsistent(3, tree.root(3), size, tree.root(8), tree.consistency(3, 8)));
            vm.assertTrue(lib.isIncluded(tree.leaf(size - 1), size - 1, size, root, tree.path(size - 1, size)));
            vm.assertTrue(lib.isConsistent(size - 1, tree.root(size - 1), size, root, tree.consistency(size - 1, size)));
        }
    }

    function test_openZeppelin_innerNodeOrRootAsLeaf() external view {
        bytes32 root = tree.root(4);
        for (uint64 index = 0; index < 4; ++index) {
            vm.assertFalse(lib.isIncluded(tree.span(0, 2), index, 4, root, Prover.plus(none, tree.span(2, 4))));
            vm.assertFalse(lib.isIncluded(root, index, 4, root, none));
        }
    }

    /// @dev There are no multiproofs here, so no lists of indices. What is left of that break is a tree
    /// with a zero node, which must not stand in for a hash that the path lacks.
    function test_openZeppelin_zeroNode() external view {
        bytes32 leaf = tree.leaf(0);
        bytes32 root = Prover.node(leaf, 0);
        vm.assertTrue(lib.isIncluded(leaf, 0, 2, root, new bytes32[](1)));
        vm.assertFalse(lib.isIncluded(leaf, 0, 2, root, none));
        vm.assertFalse(lib.isConsistent(1, leaf, 2, root, none));
    }

    function test_nomadAndBase_sizeZeroOrZeroRoot() external view {
        vm.assertFalse(lib.isIncluded(0, 0, 0, 0, none));
        vm.assertFalse(lib.isIncluded(tree.leaf(0), 0, 2, 0, none));
        vm.assertFalse(lib.isIncluded(tree.leaf(0), 0, 2, 0, tree.path(0, 2)));
        vm.assertFalse(lib.isConsistent(0, 0, 0, 0, none));
        vm.assertFalse(lib.isConsistent(0, 0, 8, tree.root(8), none));
    }

    function test_transparencyDev_emptyOrOverLongConsistencyProof() external view {
        for (uint64 old = 1; old < 8; ++old) {
            (bytes32 oldRoot, bytes32 root) = (tree.root(old), tree.root(8));
            vm.assertFalse(lib.isConsistent(old, oldRoot, 8, root, none));
            vm.assertFalse(lib.isConsistent(old, oldRoot, 8, oldRoot, none));
            bytes32[] memory long = Prover.plus(tree.consistency(old, 8), root);
            vm.assertFalse(lib.isConsistent(old, oldRoot, 8, root, long));
            vm.assertFalse(lib.isConsistent(old, oldRoot, 8, Prover.node(root, root), long));
        }
    }
}
